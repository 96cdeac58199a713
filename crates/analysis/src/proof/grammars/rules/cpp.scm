[(static_assert_declaration) (template_argument_list)] @never
(throw_statement) @quiet

((throw_statement) @replace (#set! as "{ if (0) { $0 } }"))
((return_statement (_) @replace) (#set! with "{}") (#set! spare))

([(qualified_identifier name: (identifier) @swap) (field_expression field: (_) @swap)] (#set! further) (#set! among "\
  min max, any_of all_of, lower_bound upper_bound, find rfind, front back, starts_with ends_with"))

(reference_declarator (identifier) @variable)
