[(annotation) (assert_statement)] @never
(throw_statement) @quiet
((method_invocation object: (_) @_name) @quiet (#match? @_name "(?i)^log(ger)?$"))

(binary_expression operator: _ @operator)
(assignment_expression operator: _ @operator)
(update_expression ["++" "--"] @operator)
(binary_expression left: (_) @part operator: ["&&" "||"]) @whole
(binary_expression operator: ["&&" "||"] right: (_) @part) @whole
([
  (if_statement condition: (parenthesized_expression (_) @replace))
  (ternary_expression condition: (_) @replace)
] (#set! with "true"))
([
  (if_statement condition: (parenthesized_expression (_) @replace))
  (ternary_expression condition: (_) @replace)
] (#set! with "false"))
(decimal_integer_literal) @number
[(true) (false)] @boolean
(unary_expression operator: ["!" "-" "~"] operand: (_) @part) @whole
([(expression_statement) (throw_statement) (break_statement) (continue_statement)] @replace (#set! as ";"))
(string_literal) @string
(argument_list (_) (_) @item .)
(method_invocation object: (_) @part arguments: (argument_list . ")")) @whole
((method_invocation object: (_) @_name arguments: (argument_list . (_) @part)) @whole (#eq? @_name "Math"))
(array_initializer (_) @item)
([(return_statement (_) @replace) (variable_declarator value: (_) @replace)] (#set! with "null") (#set! spare))
([(return_statement (_) @replace) (variable_declarator value: (_) @replace)] (#set! with "0") (#set! spare))
([(return_statement (_) @replace) (variable_declarator value: (_) @replace)] (#set! with "false") (#set! spare))
((method_invocation arguments: (argument_list . (_) @part)) @whole (#set! spare))
