((call method: (_) @_name) @never (#any-of? @_name "require" "require_relative" "autoload" "private" "protected"))
((call method: (_) @_name) @quiet (#any-of? @_name "raise" "fail" "warn"))
[(method (body_statement) @block) (singleton_method (body_statement) @block) (then) @block (else) @block]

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
[(integer) (float)] @number
[(true) (false)] @boolean
(unary operator: ["!" "-" "not"] operand: (_) @part) @whole
([
  (body_statement [(call) (operator_assignment)] @replace)
  (then [(call) (operator_assignment) (break) (next)] @replace)
  (else [(call) (operator_assignment)] @replace)
] (#set! with "nil"))
((assignment left: (identifier) @known) @replace (#set! with "nil"))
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

((call method: (_) @swap) (#set! further) (#set! among "\
  min max, any? all?, first last, floor ceil round, strip lstrip rstrip, start_with? end_with? include?,\
  downcase upcase, index rindex, gsub to sub, push unshift, pop shift, ljust rjust, keys values, flat_map to map"))
((regex) @regex.detail (#set! further))
((binary operator: _ @swap right: (integer) @_right) (#match? @_right "^[1-9]") (#set! among "== to >= <=, != to < >") (#set! further))
((binary operator: "!=" @swap) @_all (#match? @_all "(?i)(len|length|size|count)\\b") (#not-match? @_all " (0|-1)$")
  (#set! among "!= !== to < >") (#set! further))
((operator_assignment operator: _ @swap) (#set! among "+= -= |= ||= to =") (#set! further))
((binary left: (_) @part operator: ["+" "-" "*" "/" "%" "&" "|"]) @whole (#set! further))
((binary operator: ["+" "*" "|"] right: (_) @part) @whole (#set! further))
([(break) (next)] @swap (#set! among "break next") (#set! further))
((call method: (_) @_name) @replace (#any-of? @_name "size" "length") (#set! with "($0 - 1)") (#set! further))
((call method: (_) @_name arguments: (argument_list (identifier) @first . (identifier) @second))
  (#not-match? @_name "(?i)(\\b|_)f?(min|max|add|gcd|swap|is|eq)$|equal|same|cmp|compare") (#set! further))
(scope_resolution scope: (constant) @never)
([(identifier) (constant)] @name (#set! further))
((call receiver: (_) @owner method: (_) @member) (#set! further))

[(method) (singleton_method) (block) (do_block)] @scope
[
  (method_parameters (identifier) @variable)
  (block_parameters (identifier) @variable)
  (optional_parameter name: (_) @variable)
  (keyword_parameter name: (_) @variable)
  (assignment left: (identifier) @variable) @definition
]
