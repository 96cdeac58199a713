; Tests in C are made of macros, which the grammar takes for calls, types or errors. So a name is known by the signs
; around it, and not by its place in the tree.

; Tests and the code around them

; GoogleTest and Criterion
([(identifier) (type_identifier)] @test_in_suite
  (#any-of? @test_in_suite "TEST" "TEST_F" "TEST_P" "TYPED_TEST" "TYPED_TEST_P" "Test")
  (#before? @test_in_suite "(..) {"))

; Catch2, doctest, Boost and Check
([(identifier) (type_identifier)] @test
  (#any-of? @test
    "TEST_CASE" "SCENARIO" "TEMPLATE_TEST_CASE" "BOOST_AUTO_TEST_CASE" "BOOST_FIXTURE_TEST_CASE" "START_TEST")
  (#before? @test "(..) {"))

([(identifier) (type_identifier)] @test_if_asserts @name (#before? @name "( ) {" "( void ) {"))
([(identifier) (type_identifier)] @test_if_asserts @name (#eq? @name "main") (#before? @name "(..) {"))

((string_literal) @unnamed_group (#after? @unnamed_group "extern") (#before? @unnamed_group "{"))

"#include" @import
((preproc_directive) @import (#match? @import "^#\\s*pragma$"))

([(identifier) (type_identifier)] @function @definition (#before? @function "(..) {" "(..) const" "(..) noexcept"))
((identifier) @definition (#before? @definition "=" "[..] ="))
((type_identifier) @definition (#after? @definition "struct" "enum" "union" "class"))
(preproc_function_def name: (_) @definition)

; Markers

([(identifier) (type_identifier)] @skip (#match? @skip "^DISABLED_"))

([(identifier) (type_identifier)] @skip_call
  (#any-of? @skip_call "GTEST_SKIP" "SKIP" "TEST_IGNORE" "TEST_IGNORE_MESSAGE" "cr_skip_test")
  (#before? @skip_call "("))
((identifier) @exit (#any-of? @exit "exit" "_exit") (#before? @exit "( 0 )"))

((identifier) @setup (#any-of? @setup "setUp" "setup"))

; Assertions

; Many projects have macros of their own. One that runs a test counts too, as `RUN_TEST(rounds)` does.
([(identifier) (type_identifier)] @certain_assertion
  (#match? @certain_assertion "(?i-u)assert|check|expect|require|test|verify")
  (#not-any-of? @certain_assertion "TEST_IGNORE" "TEST_IGNORE_MESSAGE" "GTEST_SKIP" "cr_skip_test")
  (#after? @certain_assertion ";" "{" "}" ")" ":" "else")
  (#before? @certain_assertion "("))
((identifier) @certain_assertion (#match? @certain_assertion "unit_test") (#before? @certain_assertion "("))

([(identifier) (field_identifier)] @assertion (#match? @assertion "^(assert|refute)") (#before? @assertion "("))

((identifier) @one_operand (#eq? @one_operand "assert"))

([(identifier) (field_identifier)] @check
  (#match? @check "^(check|verify|expect|ensure|validate|should|compare)($|[^a-z])")
  (#before? @check "("))

((identifier) @failure (#any-of? @failure "fail" "panic" "unreachable" "raise") (#before? @failure "("))

([(identifier) (field_identifier)] @implicit (#match? @implicit "^(wait|until|eventually)") (#before? @implicit "("))
