; The grammar leaves the inside of a macro as a `token_tree`. There an attribute is a `#` and a tree in square brackets,
; and a call is known by the sign after its name.

; Tests and the code around them

(attribute_item) @attribute
((token_tree "#" @attribute . (token_tree) @attribute @_tree) (#after? @_tree "#"))

([(attribute_item) (token_tree)] @test_attribute
  (#match? @test_attribute "^#?\\[[a-zA-Z0-9_:\\s]*(test|test_case|quickcheck)\\s*[(\\]]"))

([(attribute_item) (token_tree)] @test_only (#match? @test_only "^#?\\[\\s*cfg\\s*\\(\\s*test\\s*,?\\s*\\)"))
([(attribute_item) (token_tree)] @test_only
  (#match? @test_only "^#?\\[\\s*cfg\\s*\\(\\s*all\\s*\\(([^()]*(\\([^()]*(\\([^()]*\\)[^()]*)*\\)[^()]*)*,)?\\s*test\\s*[,)]"))
((inner_attribute_item) @test_only_file
  (#match? @test_only_file "^#!\\[\\s*cfg\\s*\\(\\s*(all\\s*\\(([^()]*(\\([^()]*\\)[^()]*)*,)?\\s*)?test\\s*[,)]"))

(function_item name: (_) @definition) @function
(macro_definition) @function
(token_tree "fn" @function . (identifier) @definition)
(closure_expression) @function

(mod_item name: (_) @name body: (_)) @group
((token_tree "mod" @group . (identifier) @name) (#before? @name "{"))

((impl_item body: (_) @body) @unnamed_group (#contains? @body "test"))
((token_tree) @unnamed_group @body (#match? @body "^\\{") (#after? @body "!") (#contains? @body "test"))

["mod" (use_declaration) (extern_crate_declaration)] @import
(token_tree "use" @import)

(const_item name: (_) @definition)
(static_item name: (_) @definition)
((type_identifier) @definition (#after? @definition "struct" "enum" "union" "type" "trait"))

; Markers

(inner_attribute_item) @shared

; On a parameter, `ignore` is rstest's, and skips nothing.
([(attribute_item) (inner_attribute_item) (token_tree)] @skip
  (#match? @skip "^(#!?)?\\[\\s*(ignore\\s*[=(\\]]|cfg_attr\\s*\\(\\s*(test|all\\(\\))\\s*,\\s*ignore)")
  (#not-after? @skip "(" ","))
([(attribute_item) (inner_attribute_item) (token_tree)] @narrow
  (#match? @narrow "^(#!?)?\\[\\s*cfg_attr\\s*\\(")
  (#contains? @narrow "ignore"))

; A condition that never holds: `any()`, `not(test)`, `not(all())`, or a name that nothing sets.
([(attribute_item) (inner_attribute_item) (token_tree)] @skip
  (#match? @skip "^(#!?)?\\[\\s*cfg\\s*\\([^\\]]*(any\\(\\)|not\\(test\\)|not\\(all\\(\\)\\))[\\s,)]*\\]"))
([(attribute_item) (inner_attribute_item) (token_tree)] @skip
  (#match? @skip "^(#!?)?\\[\\s*cfg\\s*\\(\\s*(all\\s*\\(\\s*test\\s*,\\s*)?[a-zA-Z0-9_]+\\s*(=\\s*\"[^\"]*\")?[\\s,)]*\\]")
  (#not-match? @skip "[(,]\\s*(target_[a-z_]+|test|feature|unix|windows|debug_assertions|miri|loom|panic|doc)\\s*(=\\s*\"[^\"]*\")?[\\s,)]*\\]"))
([(attribute_item) (inner_attribute_item) (token_tree)] @narrow
  (#match? @narrow "^(#!?)?\\[\\s*cfg\\s*\\(")
  (#not-match? @narrow "^(#!?)?\\[\\s*cfg\\s*\\(\\s*test[\\s,]*\\)"))

((identifier) @exit (#eq? @exit "exit") (#before? @exit "( 0 )"))

; Assertions

([(identifier) (field_identifier)] @assertion
  (#match? @assertion "^(assert|debug_assert|prop_assert|refute|must_|wont_)")
  (#before? @assertion "(" "!" "." "::"))
((identifier) @assertion (#eq? @assertion "expect") (#before? @assertion "(" "!") (#not-after? @assertion "." "["))
((field_identifier) @assertion (#eq? @assertion "should"))

((identifier) @one_operand (#eq? @one_operand "assert"))
((identifier) @two_operands (#any-of? @two_operands "assert_eq" "assert_ne"))

([(identifier) (field_identifier)] @check
  (#match? @check "^(check|verify|expect|ensure|validate|should|compare)($|[^a-z])")
  (#before? @check "(" "!" "." "::"))

([(identifier) (field_identifier)] @failure
  (#any-of? @failure "panic" "unreachable" "bail" "fail")
  (#before? @failure "(" "!"))

"?" @implicit
([(identifier) (field_identifier)] @implicit (#any-of? @implicit "unwrap" "unwrap_err" "expect" "expect_err"))
([(identifier) (field_identifier)] @implicit
  (#match? @implicit "^(wait|until|eventually)")
  (#before? @implicit "(" "::"))
; Any macro may assert, but for these.
((identifier) @implicit
  (#not-any-of? @implicit "println" "eprintln" "print" "dbg" "vec" "format" "todo" "matches" "json")
  (#before? @implicit "!"))

((let_declaration pattern: "_") @swallows (#contains? @swallows "catch_unwind"))

((string_literal) @title (#after? @title "expect (" "test ("))
