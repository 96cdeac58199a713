[(import_declaration) (array_type) (field_declaration)] @never
((call_expression function: (_) @_name arguments: (argument_list (_) (_) (_) @never)) (#eq? @_name "make"))
((call_expression function: (_) @_name) @quiet (#match? @_name "^(panic|errors\\.New|fmt\\.Errorf|s?log\\.\\w+)$"))

(binary_expression operator: _ @operator)
(assignment_statement operator: _ @operator)
(binary_expression left: (_) @part operator: ["&&" "||"]) @whole
(binary_expression operator: ["&&" "||"] right: (_) @part) @whole
([
  (if_statement condition: (_) @replace)
] (#set! with "true") (#set! as "true || ($0)"))
([
  (if_statement condition: (_) @replace)
] (#set! with "false") (#set! as "false && ($0)"))
(int_literal) @number
[(true) (false)] @boolean
(unary_expression operator: ["!" "-"] operand: (_) @part) @whole
((statement_list [
  (expression_statement)
  (assignment_statement)
  (inc_statement)
  (dec_statement)
  (defer_statement)
  (send_statement)
  (break_statement)
  (continue_statement)
] @replace) (#set! as "if false { $0 }"))
(raw_string_literal) @regex
(interpreted_string_literal) @string
(literal_value (_) @item)
(expression_case value: (expression_list (_) @item))
((call_expression function: (_) @_name arguments: (argument_list . (_) @part)) @whole
  (#match? @_name "^(min|max|math\\.\\w+|strings\\.(To|Trim|Replace)\\w*)$"))
((statement_list (return_statement) @replace) (#set! as "if false { $0 }") (#set! spare))
((return_statement (expression_list (_) @replace)) (#set! with "nil") (#set! spare))
((return_statement (expression_list (_) @replace)) (#set! with "0") (#set! as "0 * ($0)") (#set! spare))
((return_statement (expression_list (_) @replace)) (#set! with "\"\"") (#set! as "($0)[:0]") (#set! spare))
((return_statement (expression_list (_) @replace)) (#set! with "false") (#set! as "false && ($0)") (#set! spare))
((call_expression arguments: (argument_list . (_) @part)) @whole (#set! spare))
