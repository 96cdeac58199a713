; The grammar reads the head of a bats test as a command, and its closing brace as another.

; Tests and the code around them

((command_name) @test (#eq? @test "@test"))

((command_name) @import (#eq? @import "load"))

"}" @closer
((word) @closer (#eq? @closer "}"))

(function_definition name: (_) @definition) @function
(variable_assignment name: (_) @definition)

; Markers

((word) @skip_call (#any-of? @skip_call "skip" "pending") (#after? @skip_call ";" "{" "&&" "||" "then"))

((function_definition name: (_) @setup) (#eq? @setup "setup"))

; Assertions

; Any other command fails the test when it fails.
((word) @inert (#any-of? @inert "true" ":" "echo" "skip" "run" "return" "fi" "done" "}"))
["local" "export" "fi" "done" "}"] @inert
