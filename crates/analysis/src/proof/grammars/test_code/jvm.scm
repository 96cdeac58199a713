; What Java and Kotlin share, which is the frameworks. Their grammars agree on no node but `identifier`.

; Markers

((identifier) @skip_call (#any-of? @skip_call "assumeTrue" "assumeFalse") (#before? @skip_call "("))
((identifier) @exit (#any-of? @exit "exit" "exitProcess") (#before? @exit "( 0 )"))

((identifier) @setup (#any-of? @setup "setUp" "setup" "Before" "BeforeEach" "BeforeAll" "BeforeClass"))

((identifier) @platform (#any-of? @platform "platform" "version" "os" "isWindows" "WIN" "WINDOWS"))

; Assertions

((identifier) @assertion (#match? @assertion "^(assert|refute)") (#before? @assertion "(" "." "<" "{"))
((identifier) @assertion (#eq? @assertion "expect") (#before? @assertion "(" "<") (#not-after? @assertion "."))
((identifier) @assertion (#match? @assertion "^andExpect") (#after? @assertion "."))
((identifier) @assertion (#eq? @assertion "should") (#after? @assertion "."))

((identifier) @check
  (#match? @check "^(check|verify|expect|ensure|validate|should|compare)($|[^a-z])")
  (#before? @check "(" "." "<"))

((identifier) @failure (#eq? @failure "fail") (#before? @failure "("))

((identifier) @implicit (#match? @implicit "^(wait|until|eventually)") (#before? @implicit "("))
