[(static_assert_declaration) (template_argument_list)] @never
(throw_statement) @quiet

((throw_statement) @replace (#set! as "{ if (0) { $0 } }"))
((return_statement (_) @replace) (#set! with "{}") (#set! spare))
