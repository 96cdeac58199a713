//! Which settings belong to a linter, a formatter or a type checker. They decide no test's result.

use agent_build_core::text::{among, extension, file_name};

/// How the names of their files start, without a leading dot.
const FILES: &str = "biome.json clippy.toml eslint.config. eslintignore eslintrc flake8 golangci. mypy.ini oxlintrc.json \
    prettier.config. prettierignore prettierrc pylintrc pyrightconfig.json rubocop.yml ruff.toml rustfmt.toml";
/// Their keys in a manifest.
const KEYS: &str =
    "eslintConfig eslintIgnore lints tool.flake8 tool.mypy tool.pylint tool.pyright tool.ruff workspace.lints xo";

pub fn is_of_checker(path: &str, key: &str) -> bool {
    let name = file_name(path).trim_start_matches('.');
    let holds_key = |table: &str| key.strip_prefix(table).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    match name {
        "package.json" | "pyproject.toml" | "Cargo.toml" => KEYS.split(' ').any(holds_key),
        _ => !among(extension(name), "sh py") && FILES.split(' ').any(|start| name.starts_with(start)),
    }
}
