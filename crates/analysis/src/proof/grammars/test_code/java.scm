; Tests and the code around them

[(annotation) (marker_annotation)] @attribute
([(annotation) (marker_annotation)] @test_attribute (#match? @test_attribute "^@[a-zA-Z0-9_.]*Test\\s*($|\\()"))

(class_declaration name: (_) @name) @group

[(package_declaration) (import_declaration)] @import

(method_declaration name: (_) @definition) @function
(constructor_declaration name: (_) @definition) @function
(lambda_expression body: (_) @body) @function

(variable_declarator name: (_) @definition)
(enum_declaration name: (_) @definition)
(interface_declaration name: (_) @definition)
(record_declaration name: (_) @definition)

; Markers

([(annotation) (marker_annotation)] @skip
  (#match? @skip "^@([^(]*\\.)?\\s*(Disabled|Ignore)\\s*($|\\()|[(,]\\s*enabled\\s*=\\s*false"))
([(annotation) (marker_annotation)] @narrow (#match? @narrow "^@\\s*(Disabled|Enabled)"))

; Assertions

(assert_statement) @assertion_statement
(throw_statement) @failure

((try_statement (catch_clause (catch_formal_parameter) @_caught) @body) @swallows
  (#contains? @_caught "Throwable" "AssertionError" "Error"))
((try_with_resources_statement (catch_clause (catch_formal_parameter) @_caught) @body) @swallows
  (#contains? @_caught "Throwable" "AssertionError" "Error"))
