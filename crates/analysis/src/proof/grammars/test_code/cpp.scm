("namespace" @unnamed_group (#not-after? @unnamed_group "using"))

"using" @import

"static_assert" @certain_assertion

(throw_statement) @failure

(try_statement (catch_clause) @body) @swallows
