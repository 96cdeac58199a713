[
  (type_annotation)
  (type_arguments)
  (type_parameters)
  (literal_type)
  (type_alias_declaration)
  (interface_declaration)
  (ambient_declaration)
] @never
(export_statement "type") @never

[(required_parameter pattern: (identifier) @variable) (optional_parameter pattern: (identifier) @variable)]
