[(annotation) (assert_statement)] @never
(throw_statement) @quiet
((method_invocation object: (_) @_name) @quiet (#match? @_name "(?i)^log(ger)?$"))
(block) @block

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
[(decimal_integer_literal) (hex_integer_literal) (decimal_floating_point_literal)] @number
[(true) (false)] @boolean
(unary_expression operator: ["!" "-" "~"] operand: (_) @part) @whole
([(expression_statement) (throw_statement) (break_statement) (continue_statement)] @replace (#set! as ";"))
(string_literal) @string
((character_literal) @replace (#set! with "'X'"))
(argument_list (_) (_) @item .)
(method_invocation object: (_) @part arguments: (argument_list . ")")) @whole
((method_invocation object: (_) @_name arguments: (argument_list . (_) @part)) @whole (#eq? @_name "Math"))
(array_initializer (_) @item)
([(return_statement (_) @replace) (variable_declarator value: (_) @replace)] (#set! with "null") (#set! spare))
([(return_statement (_) @replace) (variable_declarator value: (_) @replace)] (#set! with "0") (#set! spare))
([(return_statement (_) @replace) (variable_declarator value: (_) @replace)] (#set! with "false") (#set! spare))
((method_invocation arguments: (argument_list . (_) @part)) @whole (#set! spare))

((method_invocation name: (_) @swap) (#set! further) (#set! among "\
  min max, anyMatch allMatch, floor ceil, startsWith endsWith contains, toLowerCase toUpperCase, strip stripLeading stripTrailing,\
  equalsIgnoreCase to equals, replaceAll to replaceFirst, isBlank isEmpty, isBefore isAfter, putIfAbsent to put"))
((binary_expression operator: _ @swap right: (decimal_integer_literal) @_right) (#match? @_right "^[1-9]") (#set! among "== to >= <=, != to < >") (#set! further))
((binary_expression operator: "!=" @swap) @_all (#match? @_all "(?i)(len|length|size|count)\\b") (#not-match? @_all " (0|-1)$")
  (#set! among "!= !== to < >") (#set! further))
((assignment_expression operator: _ @swap) (#set! among "+= -= |= to =") (#set! further))
; include arithmetic.scm
((continue_statement) @replace (#set! with "break;") (#set! further))
((while_statement "while" @replace) (#set! with "if") (#set! further))
([(method_invocation name: (_) @_name) (field_access field: (_) @_name)] @replace
  (#any-of? @_name "size" "length") (#set! with "($0 - 1)") (#set! further))
((method_invocation
  name: (_) @_name
  arguments: (argument_list [(identifier) (field_access)] @first . [(identifier) (field_access)] @second))
  (#not-match? @_name "(?i)(\\b|_)f?(min|max|add|gcd|swap|is|eq)$|equal|same|cmp|compare") (#set! further))
((primary_expression/identifier) @name (#set! further))
([(field_access object: (_) @owner field: (_) @member) (method_invocation object: (_) @owner name: (_) @member)]
  (#set! further))

[(method_declaration) (constructor_declaration) (lambda_expression) (block) (for_statement) (enhanced_for_statement)] @scope
[
  (formal_parameter name: (_) @variable)
  (enhanced_for_statement name: (_) @variable value: (_) @definition)
  (variable_declarator name: (_) @variable) @definition
]
