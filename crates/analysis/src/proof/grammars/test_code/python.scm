; Tests and the code around them

(decorator) @attribute
((decorator) @not_test (#match? @not_test "^@([^(]*\\.)?fixture\\s*(\\(|#|$)"))

(function_definition name: (_) @definition @replaces body: (_) @body) @function
((function_definition name: (_) @name body: (_) @body) @test (#match? @name "^test"))

(class_definition name: (_) @name @definition @replaces) @group
((class_definition name: (_) @hidden !superclasses) (#not-match? @hidden "^Test"))
((class_definition name: (_) @hidden superclasses: (_) @_bases)
  (#not-match? @hidden "^Test")
  (#match? @_bases "^\\(\\s*(object\\s*)?[,)]"))

([(if_statement) (elif_clause) (else_clause) (try_statement) (with_statement)] @unnamed_group
  (#contains? @unnamed_group "def"))

((identifier) @table (#eq? @table "parametrize"))

[(import_statement) (import_from_statement) (future_import_statement)] @import

(assignment left: [(identifier) @definition @replaces (attribute attribute: (_) @definition)])

; Markers

((decorator) @skip (#match? @skip "^@([^(#]*\\.)?\\s*(skip|(xfail|expectedFailure)\\s*(\\(|\\.|#|$))"))
((keyword_argument name: (_) @_key value: (_) @skip)
  (#eq? @_key "marks")
  (#contains? @skip "skip" "skipif" "xfail"))

((assignment left: (_) @_name) @skip @shared (#eq? @_name "pytestmark") (#contains? @skip "skip" "skipif" "xfail"))
((assignment left: (_) @_name right: (false)) @skip @shared (#eq? @_name "__test__"))

((identifier) @skip_call
  (#any-of? @skip_call "skip" "xfail" "importorskip")
  (#after? @skip_call "pytest .")
  (#before? @skip_call "("))
((identifier) @skip_call (#any-of? @skip_call "skipTest" "SkipTest"))
((identifier) @exit (#any-of? @exit "exit" "_exit") (#before? @exit "( 0 )"))

((function_definition name: (_) @setup)
  (#any-of? @setup "setUp" "setUpClass" "setUpModule" "setup" "setup_module" "setup_class" "setup_method"))

((decorated_definition (decorator) @_fixture) @setup (#contains? @_fixture "autouse = True"))

((identifier) @platform
  (#any-of? @platform "platform" "version_info" "version" "os" "importorskip" "isWindows" "WIN" "WINDOWS" "PYPY"))

; Assertions

(assert_statement) @assertion_statement

((call function: [(identifier) @assertion (attribute attribute: (_) @assertion)])
  (#match? @assertion "^(assert|refute|must_|wont_|(raises|warns|deprecated_call)$)"))
((call function: (identifier) @assertion) (#eq? @assertion "expect"))
((identifier) @type_assertion (#eq? @type_assertion "assert_type"))
((identifier) @assertion (#match? @assertion "^(assert|refute)") (#before? @assertion "."))
((attribute attribute: (_) @assertion) (#eq? @assertion "should"))

((identifier) @one_operand (#any-of? @one_operand "assertTrue" "assertFalse"))
((identifier) @two_operands (#any-of? @two_operands "assertEqual" "assertIn"))

((identifier) @check
  (#match? @check "^(check|verify|expect|ensure|validate|should|compare)($|[^a-z])")
  (#before? @check "(" "."))

(raise_statement) @failure
((call function: [(identifier) @failure (attribute attribute: (_) @failure)]) (#eq? @failure "fail"))

((call function: [(identifier) @implicit (attribute attribute: (_) @implicit)])
  (#match? @implicit "^(wait|until|eventually)"))
((identifier) @implicit (#any-of? @implicit "raise_for_status" "benchmark"))

((try_statement (except_clause "except" @_keyword) @body) @swallows (#before? @_keyword ":"))
((try_statement (except_clause value: (_) @_caught) @body) @swallows
  (#contains? @_caught "Exception" "BaseException" "AssertionError"))
((with_statement (with_clause) @_managers) @swallows
  (#contains? @_managers "suppress")
  (#contains? @_managers "Exception" "BaseException" "AssertionError"))

((string) @title (#after? @title "subTest (" "test ("))
