[(type) (import_statement) (import_from_statement) (assert_statement)] @never
(expression_statement (string) @never)
((if_statement condition: (_) @_condition) @never (#match? @_condition "TYPE_CHECKING|__name__"))
((assignment left: (identifier) @_name) @never (#match? @_name "^__\\w+__$"))
((call function: (_) @_name arguments: (argument_list . (_) @never)) (#match? @_name "(^|\\.)(cast|TypeVar)$"))
(raise_statement) @quiet
((call function: (_) @_name) @quiet (#match? @_name "(?i)\\blog(ger|ging)?\\.|\\bwarn$"))

(comparison_operator operators: _ @operator)
(boolean_operator operator: _ @operator)
(binary_operator operator: _ @operator)
(augmented_assignment operator: _ @operator)
(boolean_operator left: (_) @part) @whole
(boolean_operator right: (_) @part) @whole
([
  (if_statement condition: (_) @replace)
  (elif_clause condition: (_) @replace)
  (conditional_expression . (_) . (_) @replace)
  (if_clause (_) @replace)
] (#set! with "True"))
([
  (if_statement condition: (_) @replace)
  (elif_clause condition: (_) @replace)
  (conditional_expression . (_) . (_) @replace)
  (if_clause (_) @replace)
] (#set! with "False"))
((while_statement condition: (_) @replace) (#set! with "False"))
(integer) @number
[(true) (false)] @boolean
(not_operator argument: (_) @part) @whole
(unary_operator argument: (_) @part) @whole
([
  (expression_statement [(call) (await) (augmented_assignment) (yield)])
  (expression_statement (assignment left: [(attribute) (subscript)] right: (_)))
  (raise_statement)
  (delete_statement)
  (break_statement)
  (continue_statement)
] @replace (#set! with "pass"))
((string) @regex (#match? @regex "^r"))
(string) @string
(argument_list (keyword_argument) @item)
(argument_list (_) (_) @item .)
(call function: (attribute object: (_) @part) arguments: (argument_list . ")")) @whole
((call function: (identifier) @_name arguments: (argument_list . (_) @part)) @whole
  (#any-of? @_name "abs" "min" "max" "round" "sorted" "reversed"))
(list (_) @item)
(set (_) @item)
(tuple (_) @item)
(dictionary (pair) @item)
([
  (return_statement (_) @replace)
  (assignment right: (_) @replace)
  (argument_list (_) @replace)
] (#set! with "None") (#set! spare))
