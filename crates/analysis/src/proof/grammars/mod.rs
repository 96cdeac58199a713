//! The languages that are parsed, with tree-sitter. Its parsers are C, so the controller runs them only in a sandbox.
//!
//! A language is a row of [`GRAMMARS`], its mutation rules in `rules/`, and the query in `test_code/` that reads its
//! tests. Each folder has a README.

mod gutted;
mod parsed;

use std::sync::OnceLock;

use agent_build_core::text::{among, extension};
pub use gutted::gutted;
pub use parsed::{Leaf, Parsed};
use tree_sitter::{Language, Query};

pub struct Grammar {
    extensions: &'static str,
    language: fn() -> Language,
    /// The kinds of node that are one piece of text, whatever they hold.
    texts: &'static str,
    /// What begins a comment that runs to the end of its line.
    pub comment: &'static str,
    /// The kinds of node that have a function's `body`, and a statement that fails there without making the rest dead.
    functions: &'static str,
    pub failure: &'static str,
    /// A statement that never ends, which no handler can swallow.
    pub hang: &'static str,
    /// Queries, which are read as one. Without any, the language's hunks are undone instead.
    rules: &'static [&'static str],
    /// Queries, also read as one, for its tests, their markers and their assertions.
    test_code: &'static [&'static str],
}

const SCRIPT_TEXTS: &str = "string template_string regex jsx_text";
const SCRIPT_FUNCTIONS: &str =
    "function_declaration function_expression generator_function_declaration method_definition arrow_function";
const SCRIPT_FAILURE: &str = "if (Date.now()) throw new Error();";
const SCRIPT_HANG: &str = "while ([].length === 0);";
/// A compiler may drop a loop that does nothing.
const C_HANG: &str = r#"if (1) for (;;) __asm__("");"#;
const C_TEXTS: &str = "string_literal raw_string_literal char_literal system_lib_string";
const SCRIPT_RULES: &str = include_str!("rules/javascript.scm");
const TYPESCRIPT_RULES: &[&str] = &[SCRIPT_RULES, include_str!("rules/typescript.scm")];
const C_RULES: &str = include_str!("rules/c.scm");
const ARITHMETIC_RULES: &str = include_str!("rules/arithmetic.scm");
const SCRIPT_TESTS: &str = include_str!("test_code/javascript.scm");
const TYPESCRIPT_TESTS: &[&str] = &[SCRIPT_TESTS, include_str!("test_code/typescript.scm")];
const JVM_TESTS: &str = include_str!("test_code/jvm.scm");
const C_TESTS: &str = include_str!("test_code/c.scm");

/// A query for each grammar, compiled when it is first needed. That takes longer than parsing most files.
type Queries = [OnceLock<Option<Query>>; GRAMMARS.len()];

pub static GRAMMARS: [Grammar; 12] = [
    Grammar {
        extensions: "py pyi",
        language: || tree_sitter_python::LANGUAGE.into(),
        texts: "string",
        comment: "#",
        functions: "function_definition",
        failure: "raise SystemExit(97)",
        hang: "while True: pass",
        rules: &[include_str!("rules/python.scm")],
        test_code: &[include_str!("test_code/python.scm")],
    },
    Grammar {
        extensions: "js jsx mjs cjs",
        language: || tree_sitter_javascript::LANGUAGE.into(),
        texts: SCRIPT_TEXTS,
        comment: "//",
        functions: SCRIPT_FUNCTIONS,
        failure: SCRIPT_FAILURE,
        hang: SCRIPT_HANG,
        rules: &[SCRIPT_RULES],
        test_code: &[SCRIPT_TESTS],
    },
    Grammar {
        extensions: "ts mts cts",
        language: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
        texts: SCRIPT_TEXTS,
        comment: "//",
        functions: SCRIPT_FUNCTIONS,
        failure: SCRIPT_FAILURE,
        hang: SCRIPT_HANG,
        rules: TYPESCRIPT_RULES,
        test_code: TYPESCRIPT_TESTS,
    },
    Grammar {
        extensions: "tsx",
        language: || tree_sitter_typescript::LANGUAGE_TSX.into(),
        texts: SCRIPT_TEXTS,
        comment: "//",
        functions: SCRIPT_FUNCTIONS,
        failure: SCRIPT_FAILURE,
        hang: SCRIPT_HANG,
        rules: TYPESCRIPT_RULES,
        test_code: TYPESCRIPT_TESTS,
    },
    Grammar {
        extensions: "rs",
        language: || tree_sitter_rust::LANGUAGE.into(),
        texts: "string_literal raw_string_literal char_literal",
        comment: "//",
        functions: "function_item",
        failure: "if true { panic!() }",
        hang: "if true { loop {} }",
        rules: &[include_str!("rules/rust.scm")],
        test_code: &[include_str!("test_code/rust.scm")],
    },
    Grammar {
        extensions: "go",
        language: || tree_sitter_go::LANGUAGE.into(),
        texts: "interpreted_string_literal raw_string_literal rune_literal",
        comment: "//",
        functions: "function_declaration method_declaration",
        failure: "if true { panic(97) };",
        hang: "if true { for {} };",
        rules: &[include_str!("rules/go.scm")],
        test_code: &[include_str!("test_code/go.scm")],
    },
    Grammar {
        extensions: "java",
        language: || tree_sitter_java::LANGUAGE.into(),
        texts: "string_literal character_literal",
        comment: "//",
        functions: "method_declaration",
        failure: "if (true) throw new Error();",
        hang: "if (true) while (true);",
        rules: &[include_str!("rules/java.scm")],
        test_code: &[JVM_TESTS, include_str!("test_code/java.scm")],
    },
    Grammar {
        extensions: "kt",
        language: || tree_sitter_kotlin_ng::LANGUAGE.into(),
        texts: "string_literal multiline_string_literal character_literal",
        comment: "//",
        functions: "",
        failure: "",
        hang: "",
        rules: &[],
        test_code: &[JVM_TESTS, include_str!("test_code/kotlin.scm")],
    },
    Grammar {
        extensions: "rb",
        language: || tree_sitter_ruby::LANGUAGE.into(),
        texts: "string regex heredoc_body subshell",
        comment: "#",
        functions: "method singleton_method",
        failure: "abort",
        hang: "nil while true",
        rules: &[include_str!("rules/ruby.scm")],
        test_code: &[include_str!("test_code/ruby.scm")],
    },
    Grammar {
        extensions: "c h",
        language: || tree_sitter_c::LANGUAGE.into(),
        texts: C_TEXTS,
        // C89 has no other.
        comment: "",
        functions: "function_definition",
        failure: "if (1) __builtin_trap();",
        hang: C_HANG,
        rules: &[C_RULES],
        test_code: &[C_TESTS],
    },
    Grammar {
        extensions: "cc cpp cxx hpp hh",
        language: || tree_sitter_cpp::LANGUAGE.into(),
        texts: C_TEXTS,
        comment: "//",
        functions: "function_definition",
        failure: "if (1) __builtin_trap();",
        hang: C_HANG,
        rules: &[C_RULES, include_str!("rules/cpp.scm")],
        test_code: &[C_TESTS, include_str!("test_code/cpp.scm")],
    },
    Grammar {
        extensions: "sh bash bats",
        language: || tree_sitter_bash::LANGUAGE.into(),
        texts: "string raw_string ansi_c_string heredoc_body",
        comment: "#",
        functions: "",
        failure: "",
        hang: "",
        rules: &[],
        test_code: &[include_str!("test_code/bash.scm")],
    },
];

impl Grammar {
    pub fn of(path: &str) -> Option<&'static Self> {
        GRAMMARS.iter().find(|grammar| among(extension(path), grammar.extensions))
    }

    pub fn has_rules(&self) -> bool {
        !self.rules.is_empty()
    }

    pub fn rules(&self) -> String {
        self.rules.concat().replace("; include arithmetic.scm", ARITHMETIC_RULES)
    }

    /// Its rules.
    pub fn query(&self) -> Option<&'static Query> {
        static QUERIES: Queries = [const { OnceLock::new() }; GRAMMARS.len()];
        self.compiled(&QUERIES, || self.rules())
    }

    pub fn test_query(&self) -> Option<&'static Query> {
        static QUERIES: Queries = [const { OnceLock::new() }; GRAMMARS.len()];
        self.compiled(&QUERIES, || self.test_code.concat())
    }

    fn compiled(&self, queries: &'static Queries, source: impl FnOnce() -> String) -> Option<&'static Query> {
        let own = GRAMMARS.iter().position(|grammar| grammar.extensions == self.extensions)?;
        queries[own].get_or_init(|| Query::new(&self.language(), &source()).ok()).as_ref()
    }

    pub fn language(&self) -> Language {
        (self.language)()
    }
}
