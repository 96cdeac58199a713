//! The toolchains and programs that can be installed for a repository.

use agent_build_core::text::among;
use serde::{Deserialize, Serialize};

use super::versions::{Range, Version};

/// A tool that an environment needs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolRequest {
    /// One of [`TOOLS`], or else a package of the channel.
    pub name: String,
    /// A [`Range`], as it was written. Empty for any.
    pub version: String,
    /// The file that states the version, or else that shows the need.
    pub source: String,
    pub need: Need,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    /// It is from `tools` in the settings, so no other version will do.
    Firm,
    Usual,
    /// Only a script or a check that may be left out could need it, so a build goes on without it.
    Optional,
}

/// What a sandbox had to run a gate with.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Toolchain {
    pub tools: Vec<ProvidedTool>,
    /// The digest of the image that was its root.
    pub image: Option<String>,
    /// What the change asks for, where the base's tool would not do.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub restated: Vec<ToolRequest>,
}

impl Toolchain {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn tool(&self, name: &str) -> Option<&ProvidedTool> {
        self.tools.iter().find(|tool| tool.name == name)
    }
}

/// A tool as a sandbox had it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ProvidedTool {
    pub name: String,
    /// Empty when the program does not tell.
    pub version: String,
    pub is_installed: bool,
}

pub struct Tool {
    pub name: &'static str,
    /// Its names in other tools' settings.
    aliases: &'static str,
    /// The programs that show the need for it.
    programs: &'static str,
    /// The channel's packages. The first has the version.
    pub packages: &'static [&'static str],
    /// Prints the version, and fails where the tool cannot be used.
    pub probe: &'static str,
    /// What is installed where a range leaves the choice. The newest release often lacks other people's packages.
    usual: &'static str,
    /// Downloads something small from its registry, and so shows which hosts that has.
    pub registry_probe: Option<&'static str>,
}

const PLAIN: Tool =
    Tool { name: "", aliases: "", programs: "", packages: &[], probe: "", usual: "", registry_probe: None };

/// In the order in which they come on PATH.
pub const TOOLS: [Tool; 16] = [
    Tool {
        name: "python",
        aliases: "python3",
        programs: "python python3 pip pip3 pytest poetry pdm uv uvx",
        packages: &["python", "pip"],
        probe: "python3 -c 'import ensurepip, platform; print(platform.python_version())'",
        usual: "<3.14",
        registry_probe: Some(
            "python3 -m venv /tmp/probe && /tmp/probe/bin/pip download --no-cache-dir --no-deps --dest /tmp/probe six",
        ),
    },
    Tool {
        name: "node",
        aliases: "nodejs",
        programs: "node npm npx pnpm yarn bun corepack",
        packages: &["nodejs"],
        probe: "node --version",
        usual: "24|22|20",
        registry_probe: Some(
            "npm view --fetch-retries=0 ms version; if [ -e yarn.lock ]; then npm exec --yes yarn@1 -- info ms version; fi",
        ),
    },
    Tool {
        name: "go",
        aliases: "golang",
        programs: "go gofmt golangci-lint",
        packages: &["go"],
        probe: "GOTOOLCHAIN=local go version",
        registry_probe: Some("cd /tmp && go mod download golang.org/x/sync@v0.1.0"),
        ..PLAIN
    },
    Tool {
        name: "rust",
        aliases: "cargo",
        programs: "cargo rustc rustfmt",
        packages: &["rust"],
        probe: "rustc --version",
        registry_probe: Some("CARGO_NET_RETRY=0 cargo install --root /tmp/probe itoa"),
        ..PLAIN
    },
    Tool {
        name: "ruby",
        programs: "ruby bundle gem rake rspec",
        packages: &["ruby"],
        probe: "ruby --version && bundle --version",
        usual: "<4",
        registry_probe: Some("cd /tmp && gem fetch rake"),
        ..PLAIN
    },
    Tool {
        name: "java",
        aliases: "jdk openjdk",
        programs: "java javac mvn mvnw gradle gradlew",
        packages: &["openjdk"],
        // Java 8 calls itself 1.8, and a first release has no dot.
        probe: r"javac -version 2>&1 | sed -En 's/^javac (1\.)?([0-9.]+).*/\2.0/p' | sed -E 's/(\.[0-9]+\.[0-9]+)\.0/\1/'",
        usual: "21|17",
        ..PLAIN
    },
    Tool { name: "cmake", programs: "cmake ctest", packages: &["cmake"], probe: "cmake --version", ..PLAIN },
    Tool { name: "make", programs: "make", packages: &["make"], probe: "make --version", ..PLAIN },
    Tool { name: "uv", programs: "uv uvx", packages: &["uv"], probe: "uv --version", ..PLAIN },
    Tool { name: "poetry", programs: "poetry", packages: &["poetry"], probe: "poetry --version", ..PLAIN },
    Tool { name: "pdm", programs: "pdm", packages: &["pdm"], probe: "pdm --version", ..PLAIN },
    Tool {
        name: "maven",
        aliases: "mvn",
        programs: "mvn",
        packages: &["maven"],
        probe: "mvn --version",
        registry_probe: Some("cd /tmp && mvn --batch-mode help:help"),
        ..PLAIN
    },
    Tool { name: "gradle", programs: "gradle", packages: &["gradle"], probe: "gradle --version", ..PLAIN },
    Tool {
        name: "golangci-lint",
        programs: "golangci-lint",
        packages: &["golangci-lint"],
        probe: "golangci-lint --version",
        ..PLAIN
    },
    Tool {
        name: "postgres",
        aliases: "postgresql",
        packages: &["postgresql"],
        probe: "initdb --version && command -v psql",
        ..PLAIN
    },
    Tool {
        name: "redis",
        aliases: "redis-server",
        packages: &["redis-server"],
        probe: "redis-server --version && command -v redis-cli",
        ..PLAIN
    },
];

impl Tool {
    pub fn named(name: &str) -> Option<&'static Self> {
        let name = name.to_lowercase();
        TOOLS.iter().find(|tool| tool.name == name || among(&name, tool.aliases))
    }

    pub(super) fn is_needed_by(&self, program: &str) -> bool {
        among(program, self.programs)
    }
}

impl ToolRequest {
    pub(super) fn new(name: &str, version: &str, source: &str) -> Self {
        let name = Tool::named(name).map_or(name, |tool| tool.name);
        Self { name: name.into(), version: version.trim().into(), source: source.into(), need: Need::Usual }
    }

    pub fn range(&self) -> Range {
        Range::parse(&self.version).unwrap_or_default()
    }

    /// The channel's packages. The first has the version.
    pub fn packages(&self) -> Vec<&str> {
        Tool::named(&self.name).map_or_else(|| vec![&*self.name], |tool| tool.packages.to_vec())
    }

    /// A program that does not tell its version will do only where any does.
    pub fn takes(&self, version: Option<&Version>) -> bool {
        version.map_or(self.range().is_any(), |version| self.range().has(version))
    }

    pub fn is_met_by(&self, provided: &ProvidedTool) -> bool {
        self.takes(Version::parse(&provided.version).as_ref())
    }

    /// The channel's versions that will do, the best first.
    ///
    /// A channel has few patch releases and few old ones. For one that it lacks, the same series stands in, or else the
    /// next. Nothing stands in for a version beyond its newest.
    pub fn choices(&self, mut offered: Vec<Version>) -> Vec<Version> {
        let (range, tool) = (self.range(), Tool::named(&self.name));
        let series_parts = if among(&self.name, "node java postgres redis") { 1 } else { 2 };
        let mut series = if self.need == Need::Firm { range.clone() } else { range.widened(series_parts) };
        if self.need != Need::Firm
            && !offered.iter().any(|version| series.has(version))
            && let Some(next) = offered.iter().filter(|version| range.is_older_than(version)).min()
        {
            series = Range::from(next.clone()).widened(series_parts);
        }
        let usual = tool.and_then(|tool| Range::parse(tool.usual)).unwrap_or_default();
        offered.retain(|version| series.has(version));
        offered
            .sort_by_cached_key(|version| std::cmp::Reverse((range.has(version), usual.has(version), version.clone())));
        offered.dedup();
        offered
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn best(request: &ToolRequest, offered: &str) -> Option<String> {
        request.choices(offered.split(' ').filter_map(Version::parse).collect()).first().map(ToString::to_string)
    }

    #[test]
    fn the_stated_version_is_installed_or_else_one_of_its_series() {
        let offered = "3.11.9 3.12.1 3.12.4 3.13.2 3.15.0 3.16.0rc1";
        for (stated, expected) in [
            ("3.12.1", Some("3.12.1")),
            ("3.12.2", Some("3.12.4")),
            ("3.11|3.12", Some("3.12.4")),
            (">=3.9", Some("3.13.2")),
            (">=3.14", Some("3.15.0")),
            ("3.9|3.10", Some("3.11.9")),
            ("3.16", None),
        ] {
            assert_eq!(best(&ToolRequest::new("python", stated, ""), offered).as_deref(), expected, "{stated}");
        }
        assert_eq!(best(&ToolRequest { need: Need::Firm, ..ToolRequest::new("python", "3.12.2", "") }, offered), None);
    }
}
