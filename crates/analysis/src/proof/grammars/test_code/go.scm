; Tests and the code around them

((function_declaration name: (_) @name) @test
  (#match? @name "^(Test|Fuzz|Example)($|[^a-z])")
  (#not-eq? @name "TestMain"))

[(package_clause) (import_declaration)] @import

(function_declaration name: (_) @definition) @function
(method_declaration name: (_) @definition) @function
(func_literal) @function

(const_spec name: (_) @definition)
(var_spec name: (_) @definition)
(type_spec name: (_) @definition)
(type_alias name: (_) @definition)

; Markers

((comment) @skip (#match? @skip "^//go:build.* ignore\\s*$"))
((comment) @narrow (#match? @narrow "^//go:build"))

; A `TestMain` that neither runs the tests nor hands them on
((function_declaration name: (_) @_name body: (_) @_body) @skip @shared
  (#eq? @_name "TestMain")
  (#not-contains? @_body "Run" "m"))

((field_identifier) @skip_call
  (#any-of? @skip_call "Skip" "Skipf" "SkipNow")
  (#after? @skip_call "t ." "f ." "tb .")
  (#before? @skip_call "("))
((field_identifier) @exit (#eq? @exit "Exit") (#before? @exit "( 0 )"))

((function_declaration name: (_) @setup) (#any-of? @setup "setUp" "setup" "before"))

([(identifier) (field_identifier)] @platform (#any-of? @platform "GOOS" "GOARCH" "Short" "os" "platform" "version"))

; Assertions

((call_expression function: [(identifier) @assertion (selector_expression field: (_) @assertion)])
  (#match? @assertion "^(assert|refute)"))
((selector_expression operand: (identifier) @assertion) (#match? @assertion "^(assert|require$)"))
((field_identifier) @assertion (#match? @assertion "^(assert|require$)") (#before? @assertion "."))
((call_expression function: (identifier) @assertion) (#any-of? @assertion "expect" "Expect"))
; The methods of a testify suite
((field_identifier) @first_assertion
  (#match? @first_assertion "^(Require|Assert|(Not)?(Equal|Nil|Contains|Empty)\\w*|True|False|Len|NoError|ErrorIs)$")
  (#after? @first_assertion "s ." "suite ."))

((identifier) @one_operand (#any-of? @one_operand "assert" "assertTrue" "assertFalse"))
((identifier) @two_operands (#any-of? @two_operands "assertEqual" "assertIn"))

([(identifier) (field_identifier)] @check
  (#match? @check "^(check|verify|expect|ensure|validate|should|compare)($|[^a-z])")
  (#before? @check "(" "."))

((field_identifier) @failure
  (#any-of? @failure "Error" "Errorf" "Fatal" "Fatalf" "Fail" "FailNow")
  (#after? @failure "t ." "tt ." "tb ." "b ." "f ."))
((call_expression function: [(identifier) @failure (selector_expression field: (_) @failure)])
  (#any-of? @failure "panic" "fail"))

((if_statement !initializer condition: (_) @_condition) @error_check (#match? @_condition "^err\\s*!=\\s*nil$"))

; Whatever is given `t` can fail the test.
([(argument_list (identifier) @implicit) (literal_element (identifier) @implicit)] (#eq? @implicit "t"))
((call_expression function: [(identifier) @implicit (selector_expression field: (_) @implicit)])
  (#match? @implicit "^(wait|until|eventually)"))

([(interpreted_string_literal) (raw_string_literal)] @title (#after? @title "Run (" "test ("))
