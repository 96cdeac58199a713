; Each pattern with a `call` takes 5 ms to compile, so most calls are known by the signs around their name.

; Tests and the code around them

((method name: (_) @name) @test (#match? @name "^test_"))
((call !receiver method: (_) @test block: (_)? @body)
  (#any-of? @test "it" "xit" "fit" "specify" "scenario" "test")
  (#after? @test "" ";" "{"))

["class" "module"] @group
((identifier) @group
  (#any-of? @group "describe" "xdescribe" "fdescribe" "suite" "context" "xcontext" "feature")
  (#after? @group "" ";" "{"))
((identifier) @group (#after? @group "RSpec ."))

((identifier) @import (#any-of? @import "require" "require_relative") (#after? @import "" ";" "{"))

"end" @closer

(method name: (_) @definition @replaces) @function
(singleton_method name: (_) @definition) @function
(assignment left: [(identifier) (constant) (instance_variable) (global_variable)] @definition)

; Markers

((identifier) @skip (#any-of? @skip "xit" "xdescribe" "xcontext"))
((identifier) @focus (#any-of? @focus "fit" "fdescribe"))

((argument_list (simple_symbol) @skip) (#any-of? @skip ":skip" ":pending"))
((argument_list (simple_symbol) @focus) (#any-of? @focus ":focus" ":only"))
((pair key: (_) @_key value: (_) @_value) @skip
  (#any-of? @_key "skip" ":skip" "pending" ":pending")
  (#not-eq? @_value "false"))
((pair key: (_) @_key value: (_) @_value) @focus
  (#any-of? @_key "focus" ":focus" "only" ":only")
  (#not-eq? @_value "false"))

((identifier) @skip_call
  (#any-of? @skip_call "skip" "pending")
  (#after? @skip_call ";" "{" "&&" "||")
  (#not-before? @skip_call "="))
((identifier) @exit (#eq? @exit "exit") (#before? @exit "( 0 )"))

((identifier) @setup (#any-of? @setup "setup" "before"))

([(identifier) (constant)] @platform (#any-of? @platform "platform" "version" "os" "WIN" "WINDOWS"))

; Assertions

((identifier) @assertion (#match? @assertion "^(assert|refute|must_|wont_)") (#not-after? @assertion "def"))
((identifier) @assertion (#eq? @assertion "expect") (#before? @assertion "(" "{") (#not-after? @assertion "."))
((identifier) @assertion (#eq? @assertion "should") (#after? @assertion "."))
((identifier) @assertion (#any-of? @assertion "is_expected" "should") (#before? @assertion "."))

((call method: (_) @check arguments: (_))
  (#match? @check "^(check|verify|expect|ensure|validate|should|compare)($|[^a-z])"))

((call method: (_) @_called) @failure (#any-of? @_called "raise" "throw" "flunk" "fail"))
((identifier) @failure (#any-of? @failure "raise" "flunk") (#before? @failure ";" "}" "if" "unless"))

((call method: (_) @implicit) (#match? @implicit "^(wait|until|eventually)"))
