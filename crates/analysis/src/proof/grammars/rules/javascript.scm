(import_statement) @never
(export_statement source: (_) @never)
(expression_statement (string) @never)
((call_expression function: (_) @_name) @never (#any-of? @_name "require" "import"))
(throw_statement) @quiet
((new_expression constructor: (_) @_name) @quiet (#match? @_name "Error$"))
((call_expression function: (_) @_name) @quiet (#match? @_name "^(console|log|logger)\\.|^debug$"))

(binary_expression operator: _ @operator)
(augmented_assignment_expression operator: _ @operator)
(update_expression operator: _ @operator)
(binary_expression left: (_) @part operator: ["&&" "||" "??"]) @whole
(binary_expression operator: ["&&" "||"] right: (_) @part) @whole
([
  (if_statement condition: (parenthesized_expression (_) @replace))
  (ternary_expression condition: (_) @replace)
] (#set! with "true"))
([
  (if_statement condition: (parenthesized_expression (_) @replace))
  (ternary_expression condition: (_) @replace)
] (#set! with "false"))
((while_statement condition: (parenthesized_expression (_) @replace)) (#set! with "false"))
(number) @number
[(true) (false)] @boolean
(unary_expression operator: ["!" "-" "~"] argument: (_) @part) @whole
((member_expression optional_chain: (_) @replace) (#set! with "."))
([
  (expression_statement [
    (call_expression)
    (await_expression)
    (assignment_expression)
    (augmented_assignment_expression)
    (unary_expression)
    (yield_expression)
  ])
  (throw_statement)
  (break_statement)
  (continue_statement)
] @replace (#set! as ";"))
(regex) @regex
[(string) (template_string)] @string
(arguments (_) (_) @item .)
(call_expression function: (member_expression object: (_) @part) arguments: (arguments . ")")) @whole
((call_expression function: (member_expression object: (_) @part property: (_) @_name)) @whole
  (#any-of? @_name "filter" "slice" "sort" "replace" "replaceAll" "substring" "concat"))
((call_expression function: (_) @_name arguments: (arguments . (_) @part)) @whole (#match? @_name "^Math\\."))
(array (_) @item)
(object [(pair) (shorthand_property_identifier) (spread_element)] @item)
([
  (return_statement (_) @replace)
  (variable_declarator value: (_) @replace)
  (arrow_function body: (expression) @replace)
  (arguments (_) @replace)
] (#set! with "undefined") (#set! spare))
