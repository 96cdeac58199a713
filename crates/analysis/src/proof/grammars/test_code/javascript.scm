; Tests and the code around them

; `it(..)`, `it.skip(..)` and `it.each(rows)(..)`, but not the `it.each(rows)` in the last.
((call_expression function: (_) @_called arguments: (arguments) @arguments) @test
  (#match? @_called "^(Deno\\.)?(it|test|xit|fit|xtest|specify)(\\s*\\.(skip|only|todo|failing|fails|fixme|concurrent|sequential|serial|parallel))*($|\\s*\\.(each|for|skipIf|runIf)\\s*[(<`])")
  (#not-after? @arguments "each" "for" "skipIf" "runIf")
  (#not-eq? @arguments "()")
  (#after? @test "" ";" "{" "=>" "await" "void"))

((call_expression function: (_) @_called arguments: (arguments) @arguments) @group
  (#match? @_called "^(test\\.)?(describe|xdescribe|fdescribe|suite|context|xcontext)(\\s*\\.(skip|only|todo|fixme|concurrent|sequential|serial|parallel))*($|\\s*\\.(each|for|skipIf|runIf)\\s*[(<`])")
  (#not-after? @arguments "each" "for" "skipIf" "runIf")
  (#not-eq? @arguments "()")
  (#after? @group "" ";" "{" "=>" "await" "void"))

[(statement_block) (switch_body)] @block

"for" @table
((property_identifier) @table (#any-of? @table "each" "for" "forEach"))

(import_statement) @import
(expression_statement (string) @import)
((identifier) @import (#eq? @import "require") (#after? @import "="))

(arrow_function body: (_) @body) @function
[(function_expression) (function_declaration) (generator_function) (generator_function_declaration)] @function

(function_declaration name: (_) @definition)
(function_expression name: (_) @definition)
(generator_function_declaration name: (_) @definition)
(class_declaration name: (_) @definition)
(variable_declarator name: (identifier) @definition)
(assignment_expression left: [(identifier) @definition (member_expression property: (_) @definition)])

; Markers

((identifier) @skip (#any-of? @skip "xit" "xtest" "xdescribe" "xcontext") (#before? @skip "(" "."))
((identifier) @focus (#any-of? @focus "fit" "fdescribe") (#before? @focus "(" "."))

((property_identifier) @skip (#any-of? @skip "skip" "todo" "failing" "fails" "fixme") (#after? @skip "."))
((property_identifier) @focus (#eq? @focus "only") (#after? @focus "."))
((call_expression function: (member_expression property: (_) @skip @_modifier) arguments: (_) @skip)
  (#any-of? @_modifier "skipIf" "runIf"))

; The options after a title
((call_expression
  function: (_) @_runner
  arguments: (arguments (object (pair key: (_) @_key value: (_) @_value) @skip) @_options))
  (#match? @_runner "^[xf]?(it|test|specify|describe|suite|context)\\b")
  (#match? @_key "^\\W?(skip|todo|failing|fails|fixme|pending)\\W?$")
  (#not-eq? @_value "false")
  (#after? @_options ","))
((call_expression
  function: (_) @_runner
  arguments: (arguments (object (pair key: (_) @_key value: (_) @_value) @focus) @_options))
  (#match? @_runner "^[xf]?(it|test|specify|describe|suite|context)\\b")
  (#match? @_key "^\\W?(only|focus)\\W?$")
  (#not-eq? @_value "false")
  (#after? @_options ","))

((property_identifier) @skip_call
  (#any-of? @skip_call "skip" "todo" "fixme")
  (#after? @skip_call "t ." "this ." "ctx ." "context ." "test .")
  (#before? @skip_call "("))
([(identifier) (property_identifier)] @exit (#eq? @exit "exit") (#before? @exit "( 0 )"))

([(identifier) (property_identifier)] @platform
  (#any-of? @platform "platform" "version" "os" "isWindows" "WIN" "WINDOWS"))

((identifier) @setup (#any-of? @setup "setUp" "setup" "before" "beforeEach" "beforeAll"))

; Assertions

([(identifier) (property_identifier)] @assertion
  (#match? @assertion "^(assert|refute|(assume|expect|expectTypeOf|expectType|raises)$)")
  (#before? @assertion "(" "." "<"))
([(identifier) (property_identifier)] @type_assertion (#any-of? @type_assertion "expectType" "expectTypeOf" "assertType"))
((property_identifier) @assertion (#eq? @assertion "should"))
((identifier) @assertion (#eq? @assertion "should") (#before? @assertion "."))

; The `t` of tape, AVA and node:test
((call_expression function: (member_expression object: (identifier) @_object property: (_) @assertion))
  (#eq? @_object "t")
  (#not-any-of? @assertion
    "test" "skip" "todo" "plan" "end" "pass" "diagnostic" "log" "after" "before" "teardown" "timeout" "comment"))

([(identifier) (property_identifier)] @first_assertion
  (#any-of? @first_assertion "equal" "deepEqual" "strictEqual" "deepStrictEqual" "throws" "doesNotThrow" "notOk")
  (#before? @first_assertion "("))

([(identifier) (property_identifier)] @one_operand (#any-of? @one_operand "assert" "ok" "assertTrue" "assertFalse"))
([(identifier) (property_identifier)] @two_operands
  (#any-of? @two_operands "assertEqual" "equal" "strictEqual" "deepEqual" "deepStrictEqual"))

([(identifier) (property_identifier)] @check
  (#match? @check "^(check|verify|expect|ensure|validate|should|compare)($|[^a-z])")
  (#before? @check "(" "." "<"))

(throw_statement) @failure
([(identifier) (property_identifier)] @failure (#any-of? @failure "fail" "unreachable") (#before? @failure "("))

([(identifier) (property_identifier)] @implicit (#match? @implicit "^(wait|until|eventually)") (#before? @implicit "("))
([(identifier) (property_identifier)] @implicit (#match? @implicit "^(done$|getBy|findBy)"))

((try_statement handler: (_) @body) @swallows (#not-contains? @body "done" "reject"))

([(string) (template_string)] @title (#after? @title "test (" "expect ("))
