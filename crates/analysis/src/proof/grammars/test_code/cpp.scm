("namespace" @unnamed_group (#not-after? @unnamed_group "using"))

"using" @import

; A fixture that skips its tests
([(class_specifier) (struct_specifier)] @narrow @shared (#contains? @narrow "GTEST_SKIP ("))

"static_assert" @certain_assertion

(throw_statement) @failure

(try_statement (catch_clause) @body) @swallows
