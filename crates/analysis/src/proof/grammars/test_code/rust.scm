; The grammar leaves the inside of a macro as a `token_tree`, and tests and assertions are there too. So an attribute
; may be a tree in square brackets, and a function or a call is known by the tokens beside its name.

; Tests and the code around them

([(attribute_item) (token_tree)] @test_attribute
  (#match? @test_attribute "^#?\\s*\\[[a-zA-Z0-9_:\\s]*(test|test_case|quickcheck)\\s*[(\\]]"))

([(attribute_item) (token_tree)] @test_only (#match? @test_only "^[#\\[]") (#contains? @test_only "[ cfg ( test )"))
; `test` among the conditions of an `all`, and not deeper
([(attribute_item) (token_tree)] @test_only
  (#match? @test_only "^#?\\s*\\[\\s*cfg\\s*\\(\\s*all\\s*\\(([^()]*(\\([^()]*(\\([^()]*\\)[^()]*)*\\)[^()]*)*,)?\\s*test\\s*[,)]"))
((inner_attribute_item) @test_only_file
  (#match? @test_only_file "^#!\\[\\s*cfg\\s*\\(\\s*(all\\s*\\(([^()]*(\\([^()]*\\)[^()]*)*,)?\\s*)?test\\s*[,)]"))

((identifier) @function @definition (#after? @function "fn"))
(macro_definition) @function
(closure_expression) @function

((identifier) @group @name (#after? @name "mod") (#before? @name "{"))

((impl_item body: (_) @body) @unnamed_group (#contains? @body "test"))
((token_tree) @unnamed_group @body (#match? @body "^\\{") (#after? @body "!") (#contains? @body "test"))

["mod" (extern_crate_declaration)] @import
("use" @import (#not-before? @import "<"))

(const_item name: (_) @definition)
(static_item name: (_) @definition)
((type_identifier) @definition (#after? @definition "struct" "enum" "union" "type" "trait"))

; Markers

(inner_attribute_item) @shared

([(attribute_item) (inner_attribute_item) (token_tree)] @skip
  (#match? @skip "^[#\\[]")
  (#contains? @skip "[ ignore" "[ cfg_attr ( test , ignore" "[ cfg_attr ( all ( ) , ignore")
  ; On a parameter, `ignore` is rstest's, and skips nothing.
  (#not-after? @skip "(" ","))
([(attribute_item) (inner_attribute_item) (token_tree)] @narrow
  (#match? @narrow "^[#\\[]")
  (#contains? @narrow "[ cfg_attr")
  (#contains? @narrow ", ignore"))

; An old test that gains this passes by failing.
((attribute_item) @narrow (#contains? @narrow "[ should_panic"))

; A condition that never holds
([(attribute_item) (inner_attribute_item) (token_tree)] @skip
  (#match? @skip "^[#\\[]")
  (#contains? @skip "[ cfg (")
  (#contains? @skip "any ( ) )" "not ( test ) )" "not ( all ( ) ) )"))
; A name that nothing sets
([(attribute_item) (inner_attribute_item) (token_tree)] @skip
  (#match? @skip "^(#!?)?\\[\\s*cfg\\s*\\(\\s*(all\\s*\\(\\s*test\\s*,\\s*)?[a-zA-Z0-9_]+\\s*(=\\s*\"[^\"]*\")?[\\s,)]*\\]")
  (#not-match? @skip "[(,]\\s*(target_[a-z_]+|test|feature|unix|windows|debug_assertions|miri|loom|panic|doc)\\s*(=\\s*\"[^\"]*\")?[\\s,)]*\\]"))
([(attribute_item) (inner_attribute_item) (token_tree)] @narrow
  (#match? @narrow "^[#\\[]")
  (#contains? @narrow "[ cfg (")
  (#not-contains? @narrow "[ cfg ( test )"))

((identifier) @exit (#eq? @exit "exit") (#before? @exit "( 0 )"))

; Assertions

([(identifier) (field_identifier)] @assertion
  (#match? @assertion "^(assert|debug_assert|prop_assert|refute|must_|wont_)")
  (#before? @assertion "(" "!" "." "::"))
((identifier) @assertion (#eq? @assertion "expect") (#before? @assertion "(" "!") (#not-after? @assertion "." "["))
([(identifier) (field_identifier)] @assertion (#eq? @assertion "should") (#after? @assertion "."))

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
