((preproc_def name: (_) @_name) @undo (#match? @_name "(^|_)VERSION(_|$)"))
[(preproc_include) (attribute_specifier)] @never
(preproc_if condition: (_) @never)
(preproc_elif condition: (_) @never)
(array_declarator size: (_) @never)
((expression_statement (call_expression function: (_) @_name)) @never (#match? @_name "(?i)assert$|^va_(start|end)$"))
((call_expression function: (_) @_name) @quiet (#match? @_name "(?i)^(perror|log\\w*)$"))
([
  (preproc_ifdef name: (_) @switch)
  (preproc_elifdef name: (_) @switch)
  (preproc_if condition: (_) @switch)
  (preproc_elif condition: (_) @switch)
  (preproc_else "#else" @switch)
] @conditional (#set! with "$0\n#error"))
(function_definition (compound_statement) @block)
; A jump may enter at a label.
([
  (if_statement (compound_statement) @block)
  (else_clause (compound_statement) @block)
  (for_statement (compound_statement) @block)
  (while_statement (compound_statement) @block)
] (#not-match? @block "(?m)^\\s*(case\\b|\\w+\\s*:[^:])"))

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
((preproc_def name: (_) @_name value: (_) @number) (#not-match? @_name "(^|_)VERSION(_|$)"))
[(true) (false)] @boolean
(unary_expression operator: ["!" "-" "~"] argument: (_) @part) @whole
([(expression_statement (_)) (break_statement) (continue_statement) (goto_statement)] @replace
  (#set! as "{ if (0) { $0 } }"))
(string_literal) @string
((char_literal) @replace (#set! with "'X'"))
([
  (return_statement (_) @replace)
  (init_declarator value: (expression) @replace)
  (argument_list (_) @replace)
] (#not-any-of? @replace "NULL" "nullptr") (#set! with "0") (#set! as "(1 ? 0 : ($0))") (#set! spare))
((call_expression arguments: (argument_list . (_) @part)) @whole (#set! spare))

((call_expression function: (identifier) @swap) (#set! further) (#set! among "\
  fmin fmax, MIN MAX, floor ceil round, strchr strrchr, strcmp strcasecmp, isdigit isalpha isalnum, tolower toupper"))
((binary_expression operator: _ @swap right: (number_literal) @_right) (#match? @_right "^[1-9]") (#set! among "== to >= <=, != to < >") (#set! further))
((binary_expression operator: "!=" @swap) @_all (#match? @_all "(?i)(len|length|size|count)\\b") (#not-match? @_all " (0|-1)$")
  (#set! among "!= !== to < >") (#set! further))
((assignment_expression operator: _ @swap) (#set! among "+= -= |= to =") (#set! further))
; include arithmetic.scm
((continue_statement) @replace (#set! with "break;") (#set! further))
((while_statement "while" @replace) (#set! with "if") (#set! further))
((call_expression function: (identifier) @_name) @replace (#eq? @_name "strlen") (#set! with "($0 - 1)") (#set! further))
((call_expression
  function: (_) @_name
  arguments: (argument_list [(identifier) (field_expression)] @first . [(identifier) (field_expression)] @second))
  (#not-match? @_name "(?i)(\\b|_)f?(min|max|add|gcd|swap|is|eq)$|equal|same|cmp|compare") (#set! further))
((expression/identifier) @name (#set! further))
((field_expression argument: (_) @owner field: (_) @member) (#set! further))

[(function_definition) (compound_statement) (for_statement) (declaration declarator: (function_declarator))] @scope
[
  (parameter_declaration declarator: (identifier) @variable)
  (pointer_declarator declarator: (identifier) @variable)
  (array_declarator declarator: (identifier) @variable)
  (declaration declarator: (identifier) @variable)
  (init_declarator declarator: (identifier) @variable) @definition
]
