([(import_statement) (export_statement source: (_))] @undo (#not-match? @undo "^\\w+ type "))
(import_statement) @never
(export_statement source: (_) @never)
(expression_statement (string) @never)
((call_expression function: (_) @_name) @never (#any-of? @_name "require" "import"))
(binary_expression
  left: (call_expression function: (member_expression property: (_) @never (#eq? @never "indexOf")))
  right: [(number) (unary_expression)])
(member_expression
  object: (call_expression function: (member_expression property: (_) @never (#any-of? @never "keys" "values")))
  property: (_) @_size (#eq? @_size "length"))
(throw_statement) @quiet
((new_expression constructor: (_) @_name) @quiet (#match? @_name "Error$"))
((call_expression function: (_) @_name) @quiet (#match? @_name "^(console|log|logger)\\.|^debug$"))
(statement_block) @block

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
(export_clause (_) @item)
(object [(pair) (shorthand_property_identifier) (spread_element)] @item)
([
  (return_statement (_) @replace)
  (variable_declarator value: (_) @replace)
  (arrow_function body: (expression) @replace)
  (arguments (_) @replace)
  (export_statement value: (identifier) @replace)
] (#set! with "undefined") (#set! spare))

((call_expression function: (member_expression property: (_) @swap)) (#set! further) (#set! among "\
  min max, some every, floor ceil round, trunc floor, trim trimStart trimEnd, startsWith endsWith includes,\
  toLowerCase toUpperCase, indexOf lastIndexOf, find findLast, findIndex findLastIndex, push unshift, pop shift,\
  padStart padEnd, replaceAll to replace, slice splice, keys values, reduce reduceRight, flatMap to map,\
  substring substr, isInteger to isFinite, dirname basename"))
((call_expression function: (identifier) @swap) (#set! further) (#set! among "\
  parseFloat Number to parseInt, encodeURIComponent to encodeURI"))
((regex_pattern) @regex.detail (#set! further))
((regex_flags) @letters (#set! among "g i m s") (#set! further))
((binary_expression operator: _ @swap right: (number) @_right)
  (#match? @_right "^[1-9]") (#set! among "== === to >= <=, != !== to < >") (#set! further))
((binary_expression operator: ["!=" "!=="] @swap) @_all (#match? @_all "(?i)(len|length|size|count)\\b") (#not-match? @_all " (0|-1)$")
  (#set! among "!= !== to < >") (#set! further))
((binary_expression operator: _ @swap right: [(null) (undefined)]) (#set! among "== to ===, != to !==") (#set! further))
; These differ only for what may be 0 or empty, and its name is all that is known of that.
((binary_expression left: (_) @_value operator: ["==" "==="] right: [(null) (undefined)]) @replace
  (#match? @_value "(?i)(val|value|default|count|size|length|limit|index|offset|timeout|width|start|end|text)\\b")
  (#set! with "!($_value)") (#set! further))
((binary_expression left: (_) @_value operator: ["!=" "!=="] right: [(null) (undefined)]) @replace
  (#match? @_value "(?i)(val|value|default|count|size|length|limit|index|offset|timeout|width|start|end|text)\\b")
  (#set! with "!!($_value)") (#set! further))
((binary_expression left: (_) @_value operator: ["??" "||"] @swap right: [(identifier) (member_expression)])
  (#match? @_value "(?i)(val|value|default|count|size|length|limit|index|offset|timeout|width|start|end|text)\\b")
  (#set! among "?? ||") (#set! further))
((binary_expression operator: ["??" "||"] @swap right: [(number) (true)] @_right)
  (#not-eq? @_right "0") (#set! among "?? ||") (#set! further))
((augmented_assignment_expression operator: _ @swap) (#set! among "+= -= |= ||= ??= to =") (#set! further))
; include arithmetic.scm
((continue_statement) @replace (#set! with "break;") (#set! further))
((while_statement "while" @replace) (#set! with "if") (#set! further))
((for_in_statement "of" right: (_) @replace) (#set! with "[...$0].slice(0, 1)") (#set! further))
((member_expression property: (_) @_name) @replace (#eq? @_name "length") (#set! with "($0 - 1)") (#set! further))
((expression_statement (await_expression (_) @part) @whole) (#set! further))
([(array . (spread_element (_) @part) .) (object . (spread_element (_) @part) .)] @whole (#set! further))
([(array (spread_element) @first . (_) @second) (object (spread_element) @first . (spread_element) @second)]
  (#set! further))
((call_expression function: (identifier) @_name arguments: (arguments . (_) @part .)) @whole
  (#not-any-of? @_name "Boolean" "String") (#set! further))
((call_expression function: (member_expression object: [(identifier) @known (call_expression)] @part)) @whole
  (#set! further))
((call_expression
  function: (_) @_name
  arguments: (arguments [(identifier) (member_expression)] @first . [(identifier) (member_expression)] @second))
  (#not-match? @_name "(?i)(\\b|_)f?(min|max|add|gcd|swap|is|eq)$|equal|same|cmp|compare") (#set! further))
((primary_expression/identifier) @name (#set! further))
((member_expression object: (_) @owner property: (_) @member) (#set! further))

[
  (function_declaration)
  (function_expression)
  (method_definition)
  (arrow_function)
  (statement_block)
  (for_statement)
  (for_in_statement)
] @scope
((formal_parameters (_) @variable) (#match? @variable "^\\w+$"))
[
  (arrow_function parameter: (_) @variable)
  (assignment_pattern left: (identifier) @variable)
  (array_pattern (identifier) @variable)
  (shorthand_property_identifier_pattern) @variable
  (for_in_statement left: (identifier) @variable right: (_) @definition)
  (variable_declarator name: (identifier) @variable) @definition
]
