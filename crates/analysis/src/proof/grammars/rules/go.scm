(import_declaration) @undo
[(import_declaration) (array_type) (field_declaration)] @never
((call_expression function: (_) @_name arguments: (argument_list (_) (_) (_) @never)) (#eq? @_name "make"))
((call_expression function: (_) @_name arguments: (_) @never) (#any-of? @_name "reflect.TypeOf" "unsafe.Sizeof"))
(binary_expression left: (call_expression function: (selector_expression field: (_) @never (#match? @never "^Index"))))
((call_expression function: (_) @_name) @quiet (#match? @_name "^(panic|errors\\.New|fmt\\.Errorf|s?log\\.\\w+)$"))
(block) @block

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
[(int_literal) (float_literal)] @number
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
((rune_literal) @replace (#set! with "'X'"))
(literal_value (_) @item)
(expression_case value: (expression_list (_) @item))
((call_expression function: (_) @_name arguments: (argument_list . (_) @part)) @whole
  (#match? @_name "^(min|max|math\\.\\w+|strings\\.(To|Trim|Replace)\\w*)$"))
((_
  result: [(type_identifier) @_type (parameter_list . (parameter_declaration type: (type_identifier) @_type))]
  body: (block (statement_list (return_statement (expression_list . (_) @replace)) .)))
  (#not-match? @_type "^(bool|string|error|u?int\\d*)$")
  (#set! with "*new($_type)") (#set! as "[]$_type{*new($_type), $0}[0]") (#set! spare))
((statement_list (return_statement) @replace) (#set! as "if false { $0 }") (#set! spare))
((return_statement (expression_list (_) @replace)) (#set! with "nil") (#set! spare))
((return_statement (expression_list (_) @replace)) (#set! with "0") (#set! as "0 * ($0)") (#set! spare))
((return_statement (expression_list (_) @replace)) (#set! with "\"\"") (#set! as "($0)[:0]") (#set! spare))
((return_statement (expression_list (_) @replace)) (#set! with "false") (#set! as "false && ($0)") (#set! spare))
((call_expression arguments: (argument_list . (_) @part)) @whole (#set! spare))
((argument_list (identifier) @replace) (#set! with "nil") (#set! spare))

((call_expression function: [(identifier) @swap (selector_expression field: (_) @swap)]) (#set! further) (#set! among "\
  min max, Min Max, Floor Ceil Round, HasPrefix HasSuffix Contains, TrimPrefix TrimLeft, TrimSuffix TrimRight,\
  Trim TrimLeft TrimRight, Index LastIndex, IndexByte LastIndexByte, ToLower ToUpper, Before After, IsLetter IsDigit"))
((raw_string_literal) @regex.detail (#set! further))
((binary_expression operator: _ @swap right: (int_literal) @_right) (#match? @_right "^[1-9]") (#set! among "== to >= <=, != to < >") (#set! further))
((binary_expression operator: "!=" @swap) @_all (#match? @_all "(?i)(len|length|size|count)\\b") (#not-match? @_all " (0|-1)$")
  (#set! among "!= !== to < >") (#set! further))
((assignment_statement operator: _ @swap) (#set! among "+= -= |= to =") (#set! further))
; include arithmetic.scm
((continue_statement) @replace (#set! with "break") (#set! further))
((range_clause right: (_) @replace) (#set! with "$0[:1]") (#set! further))
((call_expression function: (identifier) @_name) @replace (#eq? @_name "len") (#set! with "($0 - 1)") (#set! further))
((slice_expression operand: (_) @part) @whole (#not-match? @whole ":]$") (#set! further))
((slice_expression operand: (_) @part start: (_)) @whole (#set! further))
((call_expression function: (selector_expression operand: [(identifier) @known (call_expression)] @part)) @whole
  (#set! further))
((call_expression
  function: (_) @_name
  arguments: (argument_list [(identifier) (selector_expression)] @first . [(identifier) (selector_expression)] @second))
  (#not-match? @_name "(?i)(\\b|_)f?(min|max|add|gcd|swap|is|eq)$|equal|same|cmp|compare") (#set! further))
((_expression/identifier) @name (#set! further))
((selector_expression operand: (_) @owner field: (_) @member) (#set! further))

[(function_declaration) (method_declaration) (func_literal) (block) (if_statement) (for_statement)] @scope
([
  (parameter_declaration name: (_) @variable)
  (var_spec name: (identifier) @variable) @definition
  (range_clause left: (expression_list (identifier) @variable)) @definition
  (short_var_declaration left: (expression_list (identifier) @variable)) @definition
] (#not-any-of? @variable "_" "err"))
