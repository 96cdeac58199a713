[(attribute_item) (inner_attribute_item) (use_declaration) (array_type) (macro_definition)] @never
((macro_invocation macro: (_) @_name) @never (#match? @_name "^(debug_assert|unreachable|cfg|include|env)"))
((macro_invocation macro: (_) @_name) @quiet
  (#match? @_name "^(assert|panic|bail|ensure|anyhow|eprint)|(trace|debug|info|warn|error)$"))
((call_expression function: (field_expression field: (_) @_name) arguments: (_) @quiet)
  (#any-of? @_name "expect" "context" "with_context"))
((call_expression function: (_) @_name arguments: (_) @never) (#match? @_name "(with_capacity|reserve)$"))

(binary_expression operator: _ @operator)
(compound_assignment_expr operator: _ @operator)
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
(integer_literal) @number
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
] (#set! with "Default::default()") (#set! as "if true { Default::default() } else { $0 }") (#set! spare))
([
  (function_item body: (block (_expression) @replace .))
  (return_expression (_) @replace)
] (#set! with "Ok(Default::default())") (#set! as "if true { Ok(Default::default()) } else { $0 }") (#set! spare))
((call_expression arguments: (arguments . (_) @part)) @whole (#set! spare))
