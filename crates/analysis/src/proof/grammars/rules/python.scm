(module [(import_statement) (import_from_statement)] @undo)
((assignment left: (identifier) @_name) @undo (#any-of? @_name "__version__" "__all__"))
[(type) (import_statement) (import_from_statement) (assert_statement)] @never
(expression_statement (string) @never)
((if_statement condition: (_) @_condition) @never (#match? @_condition "TYPE_CHECKING|__name__"))
((assignment left: (identifier) @_name) @never (#match? @_name "^__\\w+__$"))
((call function: (_) @_name arguments: (argument_list . (_) @never)) (#match? @_name "(^|\\.)(cast|TypeVar)$"))
(comparison_operator (call function: (attribute attribute: (_) @never (#eq? @never "find"))))
(not_operator argument: (call function: (attribute attribute: (_) @never (#eq? @never "strip"))))
(raise_statement) @quiet
((call function: (_) @_name) @quiet (#match? @_name "(?i)\\blog(ger|ging)?\\.|\\bwarn$"))
[
  (function_definition (block) @block)
  (if_statement (block) @block)
  (elif_clause (block) @block)
  (else_clause (block) @block)
  (except_clause (block) @block)
  (for_statement (block) @block)
  (while_statement (block) @block)
  (case_clause (block) @block)
]
; A docstring may hold the very tests.
(expression_statement . (string) .) @preamble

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
[(integer) (float)] @number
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
((expression_statement (assignment left: (identifier) @known right: (_))) @replace (#set! with "pass"))
((except_clause . [(identifier) (attribute)] @replace) (#set! with "()"))
((except_clause . (as_pattern . [(identifier) (attribute)] @replace)) (#set! with "()"))
; The others change only speed, or what a type checker sees.
((decorator) @replace
  (#not-match? @replace "^@([\\w.]+\\.)?((lru_)?cache|overload|override|final|abstract\\w*|staticmethod|no_type_check|n?jit)\\b"))
((string) @regex (#match? @regex "^[fb]?r"))
(string) @string
(argument_list (keyword_argument) @item)
(argument_list (_) (_) @item .)
((call function: (attribute object: (_) @part attribute: (_) @_name) arguments: (argument_list . ")")) @whole
  (#not-eq? @_name "keys"))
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

((call function: [(identifier) @swap (attribute attribute: (identifier) @swap)]) (#set! further) (#set! among "\
  min max, any all, floor ceil, round to int, strip lstrip rstrip, startswith endswith, lower upper, find rfind,\
  index rindex, partition rpartition, ljust rjust, fullmatch to match, keys values, isdigit isalpha isalnum,\
  removeprefix lstrip, removesuffix rstrip, deepcopy to copy, bisect_left bisect_right, pop setdefault to get,\
  abspath to normpath, dirname basename, isfile isdir is_file is_dir to exists, extend to append, repr to str"))
((call function: (attribute attribute: (identifier) @swap)) (#set! among "start end") (#set! further))
((call function: (attribute attribute: (identifier) @swap) arguments: (argument_list (_) (_)))
  (#set! among "split rsplit") (#set! further))
((call function: (attribute attribute: (identifier) @swap) arguments: (argument_list . (string) @_pattern (_)))
  (#not-match? @_pattern "[$^]") (#set! among "match search fullmatch") (#set! further))
((call function: (attribute object: (_) @_text attribute: (identifier) @_name) arguments: (argument_list . (_) @_part .)) @replace
  (#any-of? @_name "startswith" "endswith") (#set! with "($_part in $_text)") (#set! further))
((call function: (attribute attribute: (identifier) @_name) arguments: (argument_list (string (string_content) @letters)))
  (#match? @_name "strip$") (#set! further))
((call function: (attribute attribute: (identifier) @_name) arguments: (argument_list . (string) . (string) @replace .))
  (#eq? @_name "replace") (#set! with "$0, 1") (#set! further))
((string) @regex.detail (#match? @regex.detail "^[fb]?r") (#set! further))
((comparison_operator operators: _ @swap . (integer) @_right) (#match? @_right "^[1-9]") (#set! among "== to >= <=, != to < >") (#set! further))
((comparison_operator operators: "!=" @swap) @_all (#match? @_all "(?i)(len|length|size|count)\\b") (#not-match? @_all " (0|-1)$")
  (#set! among "!= !== to < >") (#set! further))
; These differ only for what may be 0 or empty, and its name is all that is known of that.
((comparison_operator . (_) @_value "is" (none)) @replace
  (#match? @_value "(?i)(val|value|default|count|size|length|limit|index|offset|timeout|width|start|end|text)\\b")
  (#set! with "not $_value") (#set! further))
((comparison_operator . (_) @_value "is not" (none)) @replace
  (#match? @_value "(?i)(val|value|default|count|size|length|limit|index|offset|timeout|width|start|end|text)\\b")
  (#set! with "bool($_value)") (#set! further))
([(binary_operator operator: _ @swap) (augmented_assignment operator: _ @swap)]
  (#set! among "/ //, += -= |= to =") (#set! further))
((binary_operator left: (_) @part) @whole (#set! further))
((binary_operator operator: ["+" "*" "|"] right: (_) @part) @whole (#set! further))
((binary_operator left: (_) @first operator: ["-" "/"] right: (_) @second) (#set! further))
([
  (binary_operator left: (parenthesized_expression (binary_operator operator: ["+" "-"]) @part) @whole operator: ["*" "/" "%"])
  (binary_operator operator: ["-" "*" "/" "%"] right: (parenthesized_expression (binary_operator operator: ["+" "-"]) @part) @whole)
  (boolean_operator left: (parenthesized_expression (boolean_operator operator: "or") @part) @whole operator: "and")
  (boolean_operator operator: "and" right: (parenthesized_expression (boolean_operator operator: "or") @part) @whole)
] (#set! further))
([(break_statement) (continue_statement) "while"] @swap (#set! among "break continue, while to if") (#set! further))
((for_statement right: (_) @replace) (#set! with "list($0)[:1]") (#set! further))
((call function: (identifier) @_name) @replace (#eq? @_name "len") (#set! with "($0 - 1)") (#set! further))
((call function: (identifier) @_name arguments: (argument_list (identifier) @replace))
  (#eq? @_name "range") (#set! with "$0 - 1") (#set! further))
((subscript value: (_) @part subscript: (slice)) @whole (#set! further))
((slice [(identifier) (attribute)] @replace) (#set! with "$0 - 1") (#set! further))
((subscript subscript: [(integer) (unary_operator)] @swap) (#set! among "0 -1") (#set! further))
([(return_statement (expression_list (_) @first . (_) @second)) (pattern_list (_) @first . (_) @second)] (#set! further))
((call function: (identifier) @_name arguments: (argument_list . (_) @part .)) @whole
  (#not-any-of? @_name "bool" "len" "iter" "str" "int" "float" "list" "tuple") (#set! further))
((call function: (attribute object: [(identifier) @known (call) (subscript)] @part)) @whole (#set! further))
((call function: (_) @_name arguments: (argument_list [(identifier) (attribute)] @first . [(identifier) (attribute)] @second))
  (#not-match? @_name "(?i)(\\b|_)f?(min|max|add|gcd|swap|is|eq)$|equal|same|cmp|compare") (#set! further))
((primary_expression/identifier) @name (#not-any-of? @name "self" "cls") (#set! further))
((attribute object: (_) @owner attribute: (identifier) @member) (#set! further))

[(function_definition) (lambda)] @scope
([
  (parameters (identifier) @variable)
  (lambda_parameters (identifier) @variable)
  (default_parameter name: (identifier) @variable)
  (typed_parameter (identifier) @variable)
  (typed_default_parameter name: (identifier) @variable)
  (for_statement left: [(identifier) @variable (pattern_list (identifier) @variable)] right: (_) @definition)
  (tuple_pattern (identifier) @variable)
  (as_pattern_target (identifier) @variable)
  (named_expression name: (identifier) @variable) @definition
  (assignment left: [(identifier) @variable (pattern_list (identifier) @variable)]) @definition
] (#not-any-of? @variable "self" "cls" "_"))
