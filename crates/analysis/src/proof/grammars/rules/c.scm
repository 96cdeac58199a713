[(preproc_include) (attribute_specifier)] @never
(preproc_if condition: (_) @never)
(preproc_elif condition: (_) @never)
(array_declarator size: (_) @never)
((call_expression function: (_) @_name) @never (#match? @_name "(?i)assert$"))
((call_expression function: (_) @_name) @quiet (#match? @_name "(?i)^(perror|log\\w*)$"))

(binary_expression operator: _ @operator)
(assignment_expression operator: _ @operator)
(update_expression operator: _ @operator)
(binary_expression left: (_) @part operator: ["&&" "||"]) @whole
(binary_expression operator: ["&&" "||"] right: (_) @part) @whole
([
  (if_statement condition: (_ (expression) @replace))
  (conditional_expression condition: (_) @replace)
] (#set! with "1") (#set! as "1 || ($0)"))
([
  (if_statement condition: (_ (expression) @replace))
  (conditional_expression condition: (_) @replace)
] (#set! with "0") (#set! as "0 && ($0)"))
(number_literal) @number
[(true) (false)] @boolean
(unary_expression operator: ["!" "-" "~"] argument: (_) @part) @whole
([(expression_statement (_)) (break_statement) (continue_statement) (goto_statement)] @replace
  (#set! as "{ if (0) { $0 } }"))
(string_literal) @string
([
  (return_statement (_) @replace)
  (init_declarator value: (expression) @replace)
  (argument_list (_) @replace)
] (#set! with "0") (#set! as "(1 ? 0 : ($0))") (#set! spare))
((call_expression arguments: (argument_list . (_) @part)) @whole (#set! spare))
