//! Which settings belong to a linter, a formatter or a type checker. They decide no test's result.

use agent_build_core::text::{among, extension, file_name};

/// How the name of a settings file starts, without a leading dot, and the word that runs its checker.
const FILES: [(&str, &str); 17] = [
    ("biome.json", "biome"),
    ("clippy.toml", "clippy"),
    ("eslint.config.", "eslint"),
    ("eslintignore", "eslint"),
    ("eslintrc", "eslint"),
    ("flake8", "flake8"),
    ("golangci.", "golangci-lint"),
    ("mypy.ini", "mypy"),
    ("oxlintrc.json", "oxlint"),
    ("prettier.config.", "prettier"),
    ("prettierignore", "prettier"),
    ("prettierrc", "prettier"),
    ("pylintrc", "pylint"),
    ("pyrightconfig.json", "pyright"),
    ("rubocop.yml", "rubocop"),
    ("ruff.toml", "ruff"),
    ("rustfmt.toml", "fmt"),
];
/// The same for the keys of a manifest.
const KEYS: [(&str, &str); 10] = [
    ("eslintConfig", "eslint"),
    ("eslintIgnore", "eslint"),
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
