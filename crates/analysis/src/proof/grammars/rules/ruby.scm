((call method: (_) @_name) @never (#any-of? @_name "require" "require_relative" "autoload" "private" "protected"))
((call method: (_) @_name) @quiet (#any-of? @_name "raise" "fail" "warn"))

(binary operator: _ @operator)
(operator_assignment operator: _ @operator)
(range operator: _ @operator)
(binary left: (_) @part operator: ["&&" "||" "and" "or"]) @whole
(binary operator: ["&&" "||" "and" "or"] right: (_) @part) @whole
([
  (if condition: (_) @replace)
  (elsif condition: (_) @replace)
  (unless condition: (_) @replace)
  (if_modifier condition: (_) @replace)
  (unless_modifier condition: (_) @replace)
  (conditional condition: (_) @replace)
] (#set! with "true"))
([
  (if condition: (_) @replace)
  (elsif condition: (_) @replace)
  (unless condition: (_) @replace)
  (if_modifier condition: (_) @replace)
  (unless_modifier condition: (_) @replace)
  (conditional condition: (_) @replace)
] (#set! with "false"))
(integer) @number
[(true) (false)] @boolean
(unary operator: ["!" "-" "not"] operand: (_) @part) @whole
([
  (body_statement [(call) (operator_assignment)] @replace)
  (then [(call) (operator_assignment) (break) (next)] @replace)
  (else [(call) (operator_assignment)] @replace)
] (#set! with "nil"))
(regex) @regex
(string) @string
(argument_list (_) (_) @item .)
(call receiver: (_) @part !arguments !block) @whole
(array (_) @item)
(hash (pair) @item)
([
  (return (argument_list) @replace)
  (assignment right: (_) @replace)
  (method body: (body_statement (_) @replace .))
] (#set! with "nil") (#set! spare))
