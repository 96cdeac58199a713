([(use_declaration) (attribute_item)] @undo (#match? @undo "^(pub|use|#\\[derive)"))
[(attribute_item) (inner_attribute_item) (use_declaration) (array_type) (macro_definition)] @never
((macro_invocation macro: (_) @_name) @never (#match? @_name "^(debug_assert|unreachable|cfg|include|env)"))
((macro_invocation macro: (_) @_name) @quiet
  (#match? @_name "^(assert|panic|bail|ensure|anyhow|eprint)|(trace|debug|info|warn|error)$"))
((call_expression function: (field_expression field: (_) @_name) arguments: (_) @quiet)
  (#any-of? @_name "expect" "context" "with_context"))
((call_expression function: (_) @_name arguments: (_) @never) (#match? @_name "(with_capacity|reserve)$"))
[(scoped_identifier path: (_) @never) (scoped_type_identifier path: (_) @never)]
(generic_function function: (scoped_identifier name: (_) @never))
(token_tree (identifier) @never . "::")
((attribute_item) @switch (#match? @switch "^#\\[cfg\\(") (#set! with "$0 compile_error!{\"\"} $0"))
(block) @block

(binary_expression operator: _ @operator)
(compound_assignment_expr operator: _ @operator)
(token_tree ["<=" ">=" "==" "!=" "&&" "||" "+" "%"] @operator)
(range_expression (_) [".." "..="] @operator (_))
(binary_expression left: (_) @part operator: ["&&" "||"]) @whole
(binary_expression operator: ["&&" "||"] right: (_) @part) @whole
([
  (if_expression condition: (_expression) @replace)
  (match_pattern condition: (_expression) @replace)
] (#set! with "true") (#set! as "true || ($0)"))
([
  (if_expression condition: (_expression) @replace)
  (match_pattern condition: (_expression) @replace)
] (#set! with "false") (#set! as "false && ($0)"))
((while_expression condition: (_expression) @replace) (#set! with "false") (#set! as "false && ($0)"))
[(integer_literal) (float_literal)] @number
(boolean_literal) @boolean
(unary_expression ["!" "-"] (_) @part) @whole
((expression_statement [
  (call_expression)
  (try_expression)
  (await_expression)
  (assignment_expression)
  (compound_assignment_expr)
  (return_expression)
  (break_expression)
  (continue_expression)
  (macro_invocation)
]) @replace (#set! as "if false { $0 }"))
(raw_string_literal) @regex
(string_literal) @string
((char_literal) @replace (#match? @replace "^'") (#set! with "'X'"))
((char_literal) @replace (#match? @replace "^b") (#set! with "b'X'"))
((call_expression function: (field_expression value: (_) @part field: (_) @_name)) @whole
  (#match? @_name "^(min|max|abs|clamp|rev|filter|skip|take|trim\\w*|to_\\w*case|saturating_\\w+|replace)$"))
(or_pattern . (_) @part) @whole
((call_expression function: (identifier) @_name) @replace (#eq? @_name "Some") (#set! with "None"))
([
  (function_item body: (block (_expression) @replace .))
  (return_expression (_) @replace)
  (match_arm value: (_) @replace)
  (let_declaration value: (_) @replace)
  (field_initializer value: (_) @replace)
  (arguments (_) @replace)
] (#not-match? @replace "(default|::new)\\(\\)$|::ZERO$|^(0[\\w.]*|false|None|\"\"|vec!\\[\\])$")
  (#set! with "Default::default()") (#set! as "if true { Default::default() } else { $0 }") (#set! spare))
([
  (function_item body: (block (_expression) @replace .))
  (return_expression (_) @replace)
] (#set! with "Ok(Default::default())") (#set! as "if true { Ok(Default::default()) } else { $0 }") (#set! spare))
((call_expression arguments: (arguments . (_) @part)) @whole (#set! spare))

((call_expression function: (field_expression field: (_) @swap)) (#set! further) (#set! among "\
  min max, any all, first last, floor ceil round, starts_with ends_with contains, trim trim_start trim_end,\
  position rposition, split_once rsplit_once, splitn rsplitn, next next_back, pop_front pop_back,\
  push_front push_back, take_while to filter, saturating_add to wrapping_add, saturating_sub to wrapping_sub,\
  saturating_mul to wrapping_mul, div_ceil to div_euclid, to_lowercase to_ascii_lowercase,\
  to_uppercase to_ascii_uppercase, is_whitespace is_ascii_whitespace, is_alphabetic is_alphanumeric is_ascii_alphabetic,\
  is_ascii_digit is_ascii_alphanumeric"))
((call_expression function: (field_expression value: (_) @_value field: (_) @_name) arguments: (_) @_arguments) @replace
  (#eq? @_name "checked_add") (#set! with "Some($_value.wrapping_add$_arguments)") (#set! further))
((call_expression function: (field_expression value: (_) @_value field: (_) @_name) arguments: (_) @_arguments) @replace
  (#eq? @_name "checked_sub") (#set! with "Some($_value.wrapping_sub$_arguments)") (#set! further))
((call_expression function: (field_expression value: (_) @_value field: (_) @_name) arguments: (_) @_arguments) @replace
  (#eq? @_name "checked_mul") (#set! with "Some($_value.wrapping_mul$_arguments)") (#set! further))
((call_expression function: (field_expression field: (_) @swap) arguments: (arguments [(char_literal) (string_literal)]))
  (#set! among "find rfind") (#set! further))
((call_expression function: (field_expression value: (call_expression function: (field_expression value: (_) @_text field: (_) @_of)) field: (_) @_name)) @replace
  (#eq? @_of "chars") (#eq? @_name "count") (#set! with "$_text.len()") (#set! further))
((expression_statement (try_expression (_) @_value) @replace) (#set! with "let _ = $_value") (#set! further))
((raw_string_literal) @regex.detail (#set! further))
((binary_expression operator: _ @swap right: (integer_literal) @_right) (#match? @_right "^[1-9]") (#set! among "== to >= <=, != to < >") (#set! further))
((binary_expression operator: "!=" @swap) @_all (#match? @_all "(?i)(len|length|size|count)\\b") (#not-match? @_all " (0|-1)$")
  (#set! among "!= !== to < >") (#set! further))
([(match_pattern (integer_literal) @replace) (or_pattern (integer_literal) @replace .)] (#set! with "$0..") (#set! further))
((macro_invocation macro: (_) @_name (token_tree (integer_literal) @replace .))
  (#eq? @_name "matches") (#set! with "$0..") (#set! further))
((compound_assignment_expr operator: _ @swap) (#set! among "+= -= |= to =") (#set! further))
; include arithmetic.scm
([(break_expression) (continue_expression) "while"] @swap (#set! among "break continue, while to if") (#set! further))
((for_expression value: (_) @replace) (#set! with "($0).into_iter().take(1)") (#set! further))
((call_expression function: (field_expression field: (_) @_name)) @replace
  (#eq? @_name "len") (#set! with "($0 - 1)") (#set! further))
((call_expression
  function: (_) @_name
  arguments: (arguments [(identifier) (field_expression)] @first . [(identifier) (field_expression)] @second))
  (#not-match? @_name "(?i)(\\b|_)f?(min|max|add|gcd|swap|is|eq)$|equal|same|cmp|compare") (#set! further))
([(_expression/identifier) @name (token_tree (identifier) @name)] (#set! further))
([
  (field_expression value: (_) @owner field: (field_identifier) @member)
  (scoped_identifier path: (_) @owner name: (_) @member)
] (#set! further))

[(function_item) (closure_expression) (block) (match_arm) (for_expression) (if_expression)] @scope
[
  (parameter pattern: (identifier) @variable)
  (closure_parameters (identifier) @variable)
  (tuple_pattern (identifier) @variable)
  (tuple_struct_pattern "(" (identifier) @variable)
  (for_expression pattern: (identifier) @variable value: (_) @definition)
  (let_declaration pattern: (identifier) @variable) @definition
]
