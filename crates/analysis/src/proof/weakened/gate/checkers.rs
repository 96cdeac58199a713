//! Which settings belong to a linter, a formatter or a type checker. They decide no test's result.

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, among, extension, file_name};

static EXCLUDES: Pattern =
    pattern!(r"(?i)exclude|\bignores\b|ignore[-_]?(?:patterns|paths|errors|all)|skip|include|\bfiles\b");

/// How the name of a settings file starts, without a leading dot, and the word that runs its checker.
const FILES: [(&str, &str); 15] = [
    ("biome.json", "biome"),
    ("clippy.toml", "clippy"),
    ("eslint.config.", "eslint"),
    ("eslintrc", "eslint"),
    ("flake8", "flake8"),
    ("golangci.", "golangci-lint"),
    ("mypy.ini", "mypy"),
    ("oxlintrc.json", "oxlint"),
    ("prettier.config.", "prettier"),
    ("prettierrc", "prettier"),
    ("pylintrc", "pylint"),
    ("pyrightconfig.json", "pyright"),
    ("rubocop.yml", "rubocop"),
    ("ruff.toml", "ruff"),
    ("rustfmt.toml", "fmt"),
];
/// The same for the keys of a manifest.
const KEYS: [(&str, &str); 9] = [
    ("eslintConfig", "eslint"),
    ("lints.clippy", "clippy"),
    ("tool.flake8", "flake8"),
    ("tool.mypy", "mypy"),
    ("tool.pylint", "pylint"),
    ("tool.pyright", "pyright"),
    ("tool.ruff", "ruff"),
    ("workspace.lints.clippy", "clippy"),
    ("xo", "xo"),
];

/// The word that runs the checker whose setting this is.
pub fn checker_of(path: &str, key: &str) -> Option<&'static str> {
    let name = file_name(path).trim_start_matches('.');
    let found = match name {
        "package.json" | "pyproject.toml" | "Cargo.toml" => KEYS
            .iter()
            .find(|(start, _)| key.strip_prefix(start).is_some_and(|it| it.is_empty() || it.starts_with('.'))),
        _ if among(extension(name), "sh py") => None,
        _ => FILES.iter().find(|(start, _)| name.starts_with(start)),
    };
    found.map(|(_, word)| *word)
}

/// The checkers that one command runs so that they can fail it. Ruff's formatter heeds none of its rules.
pub fn enforced_by<'a>(words: &'a [&str]) -> impl Iterator<Item = &'static str> + 'a {
    let is_lenient = words.iter().any(|word| among(word, "--exit-zero --fix --version"))
        || words.windows(2).any(|pair| pair == ["ruff", "format"]);
    let checkers = FILES.iter().chain(&KEYS).map(|(_, checker)| *checker);
    checkers.filter(move |checker| !is_lenient && words.iter().any(|word| file_name(word) == *checker))
}

/// Whether an edit to a setting may take whole files out of a checker's sight.
pub fn may_exclude(key: &str, detail: &str) -> bool {
    EXCLUDES.is_match(key) || EXCLUDES.is_match(detail)
}
