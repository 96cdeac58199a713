//! The versions of its tools that a repository states.

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, among};

use super::files::{Files, joined, scalar, texts_in};
use super::node;
use super::tools::{Tool, ToolRequest};
use super::versions::{Range, Version};

const VERSION_FILES: [(&str, &str); 7] = [
    ("python", ".python-version"),
    ("node", ".nvmrc"),
    ("node", ".node-version"),
    ("ruby", ".ruby-version"),
    ("go", ".go-version"),
    ("java", ".java-version"),
    ("rust", "rust-toolchain"),
];
const MISE_FILES: [&str; 3] = ["mise.toml", ".mise.toml", ".config/mise.toml"];
const NODE_NAMES: [(&str, &str); 5] =
    [("gallium", "16"), ("hydrogen", "18"), ("iron", "20"), ("jod", "22"), ("krypton", "24")];

/// A vendor or a build around the number, as in `ruby-3.3.0` and `temurin-21.0.2+13`.
static DECORATED: Pattern =
    pattern!(r"^(?:c?python|ruby|go|[a-z]*jdk|temurin|zulu|corretto)[-@]?(\d[\d.]*)(?:[+_-].*)?$");
static GO_LINE: Pattern = pattern!(r"(?m)^(?:toolchain go|go )(\d[\d.]*)");
static GEMFILE_RUBY: Pattern = pattern!(r#"(?m)^ruby[ (]+["']([^"']+)["']"#);
static CMAKE_MINIMUM: Pattern = pattern!(r"(?i)cmake_minimum_required\s*\(\s*VERSION\s+(\d+\.\d+)");
static SETUP_PYTHON: Pattern = pattern!(r#"python_requires\s*=\s*["']?([^"'\r\n]+)"#);

/// What says which version of `tool` the project in `dir` wants: a version file, or else what its CI sets up, or else
/// the range in its manifest.
pub fn stated(tool: &str, files: &Files, dir: &str, of_ci: &[ToolRequest]) -> Option<ToolRequest> {
    let own = files.within(dir);
    let in_dir = |(file, text): (&str, String)| (joined(dir, file), text);
    let pinned = pins(tool, &own).into_iter().map(in_dir);
    let of_root = pins(tool, files).into_iter().map(|(file, text)| (file.to_owned(), text));
    let of_ci = of_ci.iter().filter(|one| one.name == tool).map(|one| (one.source.clone(), one.version.clone()));
    let all = pinned.chain(of_root).chain(of_ci).chain(ranges(tool, &own).into_iter().map(in_dir));
    all.into_iter().find_map(|(source, text)| Some(ToolRequest::new(tool, &plain(tool, &text)?, &source)))
}

/// As a [`Range`] takes it. `None` for a moving name such as `stable` or `lts/*`, and for another implementation.
pub fn plain(tool: &str, text: &str) -> Option<String> {
    let text = text.trim().to_lowercase();
    let named = NODE_NAMES.iter().find(|(name, _)| text.strip_prefix("lts/") == Some(name));
    let text = named.map_or_else(|| DECORATED.replace(&text, "$1").into_owned(), |(_, major)| (*major).into());
    let text = match Version::parse(&text) {
        // Vendors number their builds of one Java release differently.
        Some(_) if tool == "java" => text.trim_start_matches("1.").split('.').next()?.into(),
        _ => text,
    };
    Range::parse(&text).is_some_and(|range| !range.is_any()).then_some(text)
}

pub fn is_pinned(tool: &str, files: &Files) -> bool {
    pins(tool, files).iter().any(|(_, text)| plain(tool, text).is_some())
}

fn pins(tool: &str, files: &Files) -> Vec<(&'static str, String)> {
    let is_tool = |name: &str| Tool::named(name).is_some_and(|named| named.name == tool);
    let lines = |file| files.text(file).lines().map(|line| line.split('#').next().unwrap_or_default().trim());
    let mut pins = Vec::new();
    for (_, file) in VERSION_FILES.into_iter().filter(|(name, _)| *name == tool) {
        pins.extend(lines(file).find(|line| !line.is_empty()).map(|line| (file, line.to_owned())));
    }
    if tool == "rust" {
        for file in ["rust-toolchain.toml", "rust-toolchain"] {
            pins.extend(scalar(&files.toml(file)["toolchain"]["channel"]).map(|channel| (file, channel)));
        }
    }
    for line in lines(".tool-versions") {
        if let [name, version, ..] = line.split_whitespace().collect::<Vec<_>>()[..]
            && is_tool(name)
        {
            pins.push((".tool-versions", version.into()));
        }
    }
    for file in MISE_FILES {
        let mise = files.toml(file);
        for (_, value) in mise["tools"].as_object().into_iter().flatten().filter(|(name, _)| is_tool(name)) {
            pins.extend(texts_in(value.get("version").unwrap_or(value)).into_iter().map(|version| (file, version)));
        }
    }
    if tool == "node" {
        pins.extend(scalar(&files.json("package.json")["volta"]["node"]).map(|version| ("package.json", version)));
    }
    pins
}

fn ranges(tool: &str, files: &Files) -> Vec<(&'static str, String)> {
    let found = |pattern: &Pattern, file| Some(pattern.captures(files.text(file))?.get(1)?.as_str().to_owned());
    let at_least = |version: String| format!(">={version}");
    let pyproject = |pointer| {
        let value = among(tool, "python uv poetry").then(|| files.toml("pyproject.toml"))?;
        scalar(value.pointer(pointer)?)
    };
    let ranges = match tool {
        "python" => vec![
            ("pyproject.toml", pyproject("/project/requires-python")),
            ("pyproject.toml", pyproject("/tool/poetry/dependencies/python")),
            ("setup.cfg", found(&SETUP_PYTHON, "setup.cfg")),
            ("setup.py", found(&SETUP_PYTHON, "setup.py")),
        ],
        "node" => vec![("package.json", node::wanted_node(files))],
        "go" => {
            let lines = GO_LINE.captures_iter(files.text("go.mod"));
            let newest = lines.filter_map(|line| Version::parse(&line[1])).max();
            vec![("go.mod", newest.map(|version| at_least(version.to_string())))]
        }
        "rust" => {
            let cargo = files.toml("Cargo.toml");
            let places = ["/package/rust-version", "/workspace/package/rust-version"];
            vec![("Cargo.toml", places.into_iter().find_map(|place| scalar(cargo.pointer(place)?)).map(at_least))]
        }
        "ruby" => vec![("Gemfile", found(&GEMFILE_RUBY, "Gemfile"))],
        "cmake" => vec![("CMakeLists.txt", found(&CMAKE_MINIMUM, "CMakeLists.txt").map(at_least))],
        "uv" => vec![("pyproject.toml", pyproject("/tool/uv/required-version"))],
        "poetry" => vec![("pyproject.toml", pyproject("/tool/poetry/requires-poetry"))],
        _ => Vec::new(),
    };
    ranges.into_iter().filter_map(|(file, range)| Some((file, range?))).collect()
}
