; Tests and the code around them

(annotation) @attribute
((annotation) @test_attribute (#match? @test_attribute "^@[a-zA-Z0-9_.]*Test\\s*($|\\()"))

; The grammar stumbles over much sound code, such as a class on one line, so declarations are known by their keywords.
(["class" "object"] @group (#not-after? @group "::" "="))
"fun" @function
((function_declaration "fun" @function (function_body "=" (_) @body)) (#not-contains? @body "{"))
((identifier) @definition (#after? @definition "fun" "val" "var" "interface" "typealias"))
(function_declaration name: (_) @definition)

[(package_header) (import)] @import

; Markers

((annotation) @skip
  (#match? @skip "^@([^(]*\\.)?\\s*(Disabled|Ignore)\\s*($|\\()|[(,]\\s*enabled\\s*=\\s*false"))
((annotation) @narrow (#match? @narrow "^@\\s*(Disabled|Enabled)"))

; Assertions

(throw_expression) @failure

((try_expression (catch_block (user_type) @_caught) @body) @swallows
  (#contains? @_caught "Throwable" "AssertionError" "Error"))
