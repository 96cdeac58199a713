//! What a path alone says about a file.

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, among, extension, file_name};

static TEST_DATA: Pattern = pattern!("(?:^|/)(?:tests?|testing)/data/.*[.]py$");
/// Not every name that ends so: `ttest.c` and `HitTest.cpp` are likelier product, which must not escape mutation.
static C_TESTS: Pattern = pattern!("(?i)(?:(?:^|/)(?:run|unit|all)|_unit)tests?[.](?:c|cc|cpp|cxx)$");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Rust,
    Python,
    /// JavaScript and TypeScript.
    Script,
    Go,
    /// Java and Kotlin.
    Jvm,
    Ruby,
    /// C and C++.
    C,
    Shell,
}

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        Some(match extension(path) {
            "rs" => Self::Rust,
            "py" | "pyi" => Self::Python,
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => Self::Script,
            "go" => Self::Go,
            "java" | "kt" => Self::Jvm,
            "rb" => Self::Ruby,
            "c" | "h" | "cc" | "cpp" | "cxx" | "hpp" | "hh" => Self::C,
            "sh" | "bash" | "bats" => Self::Shell,
            _ => return None,
        })
    }

    /// Whether blocks are read from indentation. Ruby and shell are indented by habit, which is close enough.
    pub fn is_indented(self) -> bool {
        matches!(self, Self::Python | Self::Ruby | Self::Shell)
    }
}

pub fn in_folder(path: &str, names: &str) -> bool {
    path.rsplit('/').skip(1).any(|folder| among(folder, names))
}

pub fn is_prose(path: &str) -> bool {
    among(extension(path), "md mdx rst adoc")
}

/// Recorded output that a test compares with.
pub fn is_snapshot(path: &str) -> bool {
    among(extension(path), "snap golden ambr snapshot") || in_folder(path, "__snapshots__")
}

/// Input for tests, or someone else's code: its tests and settings are not the project's.
pub fn is_sample(path: &str) -> bool {
    // Such a folder may also hold the tests of a module called `data`.
    let is_data = || TEST_DATA.is_match(path) && !is_named_as_test(path);
    in_folder(path, "fixtures __fixtures__ testdata test_data test-data node_modules vendor") || is_data()
}

/// Data that a test may read, wherever its folder is.
pub fn is_fixture(path: &str) -> bool {
    in_folder(path, "fixtures") && !is_code(path)
}

/// Whether no convention says what a test of this kind is called, so that an agent's word is taken for it.
pub fn has_free_name(path: &str) -> bool {
    matches!(Language::of(path), Some(Language::Shell)) || !is_code(path)
}

/// Tests and their support, by the usual conventions.
pub fn is_test_file(path: &str) -> bool {
    const FOLDERS: &str = "test tests Tests __tests__ __mocks__ __fixtures__ e2e testdata test_data test-data test-d \
        cypress androidTest integrationTest testFixtures integration_tests integration-tests unit_tests";
    if is_snapshot(path) || in_folder(path, FOLDERS) || path.starts_with("testing/data/") {
        return true;
    }
    if in_folder(path, "spec specs") {
        // Such a folder also holds specifications, or a program's code about them.
        let is_support = !is_prose(path) && (in_folder(path, "fixtures support") || !in_folder(path, "src lib docs"));
        if is_support && (is_code(path) || in_folder(path, "fixtures")) {
            return true;
        }
    }
    is_code(path) && is_named_as_test(path)
}

fn is_named_as_test(path: &str) -> bool {
    let stem = file_name(path).rsplit_once('.').map_or("", |(stem, _)| stem);
    let ends = |endings: &str| endings.split(' ').any(|ending| stem.ends_with(ending));
    match extension(path) {
        "go" => ends("_test"),
        "bats" => true,
        "java" | "kt" | "cs" | "swift" | "scala" | "php" => ends("Test Tests"),
        "rb" if ends("_spec") => true,
        _ if C_TESTS.is_match(path) => true,
        _ => {
            among(stem, "test tests conftest")
                || stem.starts_with("test_")
                || ends("_test _tests .test .spec -test .test-d .cy .e2e .e2e-spec")
        }
    }
}

/// Whether a runner with its default settings would look for tests in this file.
pub fn is_collected(path: &str) -> bool {
    let name = file_name(path);
    if is_sample(path) {
        return false;
    }
    match Language::of(path) {
        Some(Language::Rust) => true,
        Some(Language::Python) => name.starts_with("test") || name.ends_with("_test.py"),
        Some(Language::Script) => is_named_as_test(path) || in_folder(path, "test __tests__ spec"),
        Some(Language::Go | Language::Ruby) => is_named_as_test(path),
        _ => is_test_file(path),
    }
}

/// Program source, as against docs, images, licences and plain configuration.
pub fn is_code(path: &str) -> bool {
    const OTHERS: &str = "cs fs swift m mm scala kts groovy clj cljs php pl pm lua r R jl dart ex exs erl hs ml mli elm zig \
        nim vue svelte astro sql zsh fish ps1 pyx sol";
    Language::of(path).is_some() || among(extension(path), OTHERS)
}

/// Instructions, hooks and MCP settings, which steer or run on the machine of whoever works here with an agent next.
pub fn steers_agents(path: &str) -> bool {
    const NAMES: &str = "agents.md agents.override.md agent.md claude.md claude.local.md gemini.md copilot-instructions.md \
        .cursorrules .windsurfrules .clinerules .roomodes .goosehints .mcp.json mcp.json opencode.json opencode.jsonc \
        .aider.conf.yml .pre-commit-config.yaml lefthook.yml .lefthook.yml";
    const FOLDERS: &str = ".claude .claude-plugin .codex .agents .cursor .gemini .windsurf .clinerules .roo .continue .kiro \
        .opencode .amazonq .junie .husky .githooks";
    let path = path.to_lowercase();
    let is_copilots = [".instructions.md", ".prompt.md", ".agent.md"].iter().any(|ending| path.ends_with(ending));
    among(file_name(&path), NAMES) || in_folder(&path, FOLDERS) || is_copilots || path.starts_with(".github/hooks/")
}

/// Rust's tests may share a file with other code.
pub fn may_have_inline_tests(path: &str) -> bool {
    path.ends_with(".rs")
}
