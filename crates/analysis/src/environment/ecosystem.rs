//! The tests and the set-up that a project's manifests imply.

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, among, file_name};

use super::files::Files;
use super::python::Sets;
use super::{node, python};
use crate::makefile;
use crate::makefile::Makefile;
use crate::shell::{SimpleCommand, simple_commands};

/// Programs that run nothing of the repository's.
const INERT: &str =
    "cd echo printf true false exit export test [ grep cat ls diff cmp sleep mkdir rm touch tail head git";
/// The policy lets CMake 4 take the projects that were written for its ancestors.
const CMAKE_TESTS: &str = "cmake -S . -B build/ctest -DCMAKE_POLICY_VERSION_MINIMUM=3.5 && cmake --build build/ctest --parallel 4 \
                           && ctest --test-dir build/ctest --no-tests=error --output-on-failure --output-junit /tmp/ctest.xml";
const RUBY_TESTS: &str =
    r#"bundle exec ruby -Ilib -Itest -e 'Dir["./test/**/{test_*,*_test}.rb"].sort.each { |file| require file }'"#;

static CARGO_WORKSPACE: Pattern = pattern!(r"(?m)^\s*\[workspace\]");
static CARGO_DEPENDENCY: Pattern = pattern!(r"(?m)dependencies(?:\.[\w-]+\]|\]\s*^\w)|^\s*\[workspace\]");
static CMAKE_TESTING: Pattern = pattern!(r"(?im)^\s*(?:enable_testing|add_test|include\s*\(\s*CTest)");

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ecosystem {
    Cargo,
    Node,
    Python,
    Go,
    Ruby,
    CMake,
    Maven,
    Gradle,
}

impl Ecosystem {
    pub const ALL: [Self; 8] =
        [Self::Cargo, Self::Node, Self::Python, Self::Go, Self::Ruby, Self::CMake, Self::Maven, Self::Gradle];

    pub fn of(step: &SimpleCommand) -> Option<Self> {
        match step.name() {
            "cargo" | "rustc" | "rustfmt" => Some(Self::Cargo),
            "go" | "gofmt" | "golangci-lint" | "gotestsum" => Some(Self::Go),
            "ruby" | "bundle" | "rake" | "rspec" | "rubocop" => Some(Self::Ruby),
            "cmake" | "ctest" => Some(Self::CMake),
            "mvn" | "mvnw" => Some(Self::Maven),
            "gradle" | "gradlew" => Some(Self::Gradle),
            name if node::is_program(name) => Some(Self::Node),
            name if python::is_program(name) => Some(Self::Python),
            _ => None,
        }
    }

    pub fn of_command(command: &str) -> Option<Self> {
        simple_commands(command).iter().find_map(Self::of)
    }

    /// The ecosystems whose programs the commands run. A script or a Makefile may run any.
    pub fn needed_by(commands: &[String]) -> impl Iterator<Item = Self> + use<> {
        let steps =
            commands.iter().flat_map(|command| simple_commands(command)).filter(|step| !among(&step.program, INERT));
        let named: Vec<Option<Self>> = steps.map(|step| Self::of(&step)).collect();
        Self::ALL.into_iter().filter(move |&it| named.contains(&Some(it)) || named.contains(&None))
    }

    /// Its name among the tools.
    pub fn tool(self) -> &'static str {
        match self {
            Self::Cargo => "rust",
            Self::Node => "node",
            Self::Python => "python",
            Self::Go => "go",
            Self::Ruby => "ruby",
            Self::CMake => "cmake",
            Self::Maven | Self::Gradle => "java",
        }
    }

    pub fn manifest(self, files: &Files) -> Option<&'static str> {
        let names: &[&'static str] = match self {
            Self::Cargo => &["Cargo.toml"],
            Self::Node => &["package.json"],
            Self::Python => &python::MANIFESTS,
            Self::Go => &["go.mod"],
            Self::Ruby => &["Gemfile"],
            Self::CMake => &["CMakeLists.txt"],
            Self::Maven => &["pom.xml"],
            Self::Gradle => &["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"],
        };
        names.iter().copied().find(|name| files.has(name))
    }

    /// The command that runs the tests of the project in `files`, which may be a part of the repository `root`.
    pub fn tests(self, files: &Files, root: &Files) -> Option<String> {
        let wrapped =
            |wrapper, program| if files.has(wrapper) { format!("./{wrapper}") } else { String::from(program) };
        self.manifest(files)?;
        match self {
            Self::Cargo => Some(cargo_test(files).into()),
            Self::Node => node::gate(files, root),
            // Without a word of pytest, the project's own way is the better guess.
            Self::Python if !python::mentions_pytest(files) && has_target(files, "test") => Some("make test".into()),
            Self::Python => python::gate(files),
            Self::Go => Some("go test ./...".into()),
            Self::Ruby => ruby_tests(files).map(String::from),
            Self::CMake => CMAKE_TESTING.is_match(files.text("CMakeLists.txt")).then(|| CMAKE_TESTS.into()),
            Self::Maven => Some(wrapped("mvnw", "mvn") + " --batch-mode test"),
            Self::Gradle => Some(wrapped("gradlew", "gradle") + " --no-daemon test"),
        }
    }

    pub fn setup(self, files: &Files, commands: &[String], sets: Sets) -> Vec<String> {
        let may_bundle = |step: &SimpleCommand| step.name() == "bundle" || Self::of(step).is_none();
        match self {
            // The build only warms the cache: a base that does not compile may be the very issue.
            Self::Cargo if files.has("Cargo.toml") => {
                vec!["cargo fetch".to_owned(), format!("{} --no-run || true", cargo_test(files))]
            }
            Self::Go if self.has_dependencies(files) => vec!["go mod download".to_owned()],
            Self::Ruby
                if files.has("Gemfile")
                    && commands.iter().flat_map(|it| simple_commands(it)).any(|it| may_bundle(&it)) =>
            {
                vec!["bundle install --local || bundle install".to_owned()]
            }
            Self::Node => node::setup(files),
            Self::Python => python::setup(files, commands, sets),
            Self::Cargo | Self::Go | Self::Ruby | Self::CMake | Self::Maven | Self::Gradle => Vec::new(),
        }
    }

    /// Whether its set-up or its tests are sure to reach its registry on the base.
    pub fn has_dependencies(self, files: &Files) -> bool {
        match self {
            Self::Cargo => CARGO_DEPENDENCY.is_match(files.text("Cargo.toml")),
            Self::Node => node::has_dependencies(files),
            Self::Python => python::gate(files).is_some() || !python::setup(files, &[], Sets::Guessed).is_empty(),
            Self::Go => files.text("go.mod").lines().any(|line| line.starts_with("require")),
            // The gems that come with Ruby may be all that it needs.
            Self::Ruby => false,
            Self::CMake | Self::Maven | Self::Gradle => true,
        }
    }
}

fn cargo_test(files: &Files) -> &'static str {
    if CARGO_WORKSPACE.is_match(files.text("Cargo.toml")) { "cargo test --workspace" } else { "cargo test" }
}

fn ruby_tests(files: &Files) -> Option<&'static str> {
    let has_test = |dir: &str, is_test: fn(&str) -> bool| {
        files.within(dir).paths.iter().any(|path| path.ends_with(".rb") && is_test(file_name(path)))
    };
    let has_rake = ["rake", "gemspec"].iter().any(|word| files.text("Gemfile").contains(word));
    if has_test("spec", |name| name.ends_with("_spec.rb")) {
        Some("bundle exec rspec")
    } else if !has_test("test", |name| name.starts_with("test_") || name.ends_with("_test.rb")) {
        None
    } else if files.has("bin/rails") {
        Some("bin/rails test")
    } else if has_rake && files.text("Rakefile").contains("TestTask") {
        Some("bundle exec rake test")
    } else {
        Some(RUBY_TESTS)
    }
}

fn makefile(files: &Files) -> Option<&'static str> {
    makefile::NAMES.into_iter().find(|name| files.has(name))
}

fn has_target(files: &Files, target: &str) -> bool {
    makefile(files).is_some_and(|name| Makefile::new(files.text(name)).has_target(target))
}

/// The Makefile, and the command that runs its tests.
pub fn make_tests(files: &Files) -> Option<(&'static str, String)> {
    let target = ["test", "check"].into_iter().find(|target| has_target(files, target))?;
    Some((makefile(files)?, format!("make {target}")))
}

/// False only when the Makefile evidently lacks a target that `step` asks for.
pub fn make_can_run(step: &SimpleCommand, files: &Files) -> bool {
    if step.has("-C") || step.has("-f") {
        return true;
    }
    let Some(makefile) = makefile(files).map(|name| Makefile::new(files.text(name))) else { return false };
    makefile.is_open_ended() || step.operands().all(|word| makefile.has_target(word) || word.parse::<u32>().is_ok())
}
