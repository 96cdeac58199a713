//! Tells what a command checks. One that is not known to test, lint, check types or build is never taken from CI.

use std::collections::BTreeSet;

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, among, file_name};

use super::CheckKind;
use super::CheckKind::{Build, Lint, Test, Types};
use crate::environment::files::Files;
use crate::environment::{any_word, node};
use crate::launcher::unwrapped;
use crate::makefile;
use crate::makefile::Makefile;
use crate::shell;

/// Scripts may run scripts, to this depth and this many in all.
const MAX_DEPTH: usize = 5;
const MAX_SCRIPTS: usize = 200;

const TEST_RUNNERS: &str =
    "pytest py.test unittest nose2 jest vitest mocha ava tape tap uvu jasmine rspec ctest gotestsum";
const LINTERS: &str = "flake8 pep8 pycodestyle pydocstyle pyflakes pylint codespell bandit eslint oxlint stylelint xo \
                       standard publint knip rubocop standardrb staticcheck shellcheck";
const TYPE_CHECKERS: &str =
    "mypy pyright basedpyright ty pyrefly tsc tsgo vue-tsc svelte-check tsd tstyche dtslint attw flow";
/// They rewrite files, unless they are told only to look.
const FORMATTERS: &str = "black isort prettier oxfmt rustfmt";
const BUNDLERS: &str = "rollup webpack tsup tsdown unbuild esbuild babel";
/// With one of these options, a test runner only compiles or lists.
const RUNS_NO_TESTS: &str = "--no-run --collect-only --co --listTests -DskipTests -DskipTests=true \
                             -Dmaven.test.skip -Dmaven.test.skip=true";

static LEAVES_THE_MACHINE: Pattern = Pattern::new(|| {
    any_word(
        "deploy|publish|push|upload|codecov|coveralls|twine|gh-pages|curl|wget|ssh|scp|rsync|docker|sudo|chromatic",
    )
});
/// The programs of clouds, hosts and releases.
const SHIPPERS: &str = "vercel netlify wrangler firebase heroku flyctl fly surge serverless sls sst cdk sam aws az gcloud gsutil \
                        kubectl helm terraform pulumi ansible-playbook gh sftp ftp podman semantic-release release-it np \
                        goreleaser";
static REWRITES_OR_WAITS: Pattern = pattern!(
    r"^(?:--(?:fix|fix-only|write|apply|watch|watchAll|update|updateSnapshot|in-place)(?:=true)?|nodemon|watch)$"
);
static OTHER_WORK: Pattern = Pattern::new(|| {
    any_word(
        "release|bench|benchmarks?|perf|performance|e2e|browser|playwright|cypress|docs?|fix|update|dev|serve|start\
         |install|fuzz",
    )
});
static NAMED_KINDS: [(CheckKind, Pattern); 4] = [
    (Types, Pattern::new(|| any_word("types?|typecheck|typing|typescript|tsc|mypy|pyright"))),
    (Lint, Pattern::new(|| any_word("lint|linter|linting|clippy|vet|eslint|flake8|style"))),
    (Test, Pattern::new(|| any_word("(?:run|unit)?tests?|specs?|coverage"))),
    (Build, Pattern::new(|| any_word("build|compile|all"))),
];

pub type Kinds = BTreeSet<CheckKind>;

/// What one simple command does.
enum Effect {
    Checks(Kinds),
    Unknown,
    /// It deploys, uploads, rewrites the sources or never ends.
    Unfit,
}

/// `words` are one simple command's, and `files` the tree as it looks from the command's folder.
pub fn kinds(words: &[&str], files: &Files) -> Option<Kinds> {
    match (Reader { files, scripts_left: MAX_SCRIPTS }).effect(words, 0) {
        Effect::Checks(kinds) => Some(kinds),
        Effect::Unknown | Effect::Unfit => None,
    }
}

/// Whether it is known to deploy, to upload, to rewrite the sources or never to end.
pub fn is_unfit(words: &[&str], files: &Files) -> bool {
    matches!((Reader { files, scripts_left: MAX_SCRIPTS }).effect(words, 0), Effect::Unfit)
}

fn runs_no_tests(words: &[&str]) -> bool {
    let is_gradle = words.iter().any(|word| file_name(word).starts_with("gradle"));
    words.iter().any(|word| among(word, RUNS_NO_TESTS))
        || is_gradle && words.windows(2).any(|pair| among(pair[0], "-x --exclude-task") && among(pair[1], "test check"))
}

fn named(name: &str) -> Option<CheckKind> {
    NAMED_KINDS.iter().find(|(_, words)| words.is_match(name)).map(|(kind, _)| *kind)
}

struct Reader<'a> {
    files: &'a Files,
    scripts_left: usize,
}

impl Reader<'_> {
    fn effect(&mut self, words: &[&str], depth: usize) -> Effect {
        match self.usual_effect(words, depth) {
            Effect::Checks(kinds) if runs_no_tests(words) => {
                Effect::Checks(kinds.into_iter().map(|kind| if kind == Test { Build } else { kind }).collect())
            }
            effect => effect,
        }
    }

    fn usual_effect(&mut self, words: &[&str], depth: usize) -> Effect {
        let [program, args @ ..] = unwrapped(words) else { return Effect::Unknown };
        let (name, operands) = (file_name(program), args.iter().copied().filter(|arg| !arg.starts_with(['-', '+'])));
        let operands: Vec<&str> = operands.collect();
        // `tests/upload` names a place, while `npm publish` names what is done.
        let is_known = [TEST_RUNNERS, LINTERS, TYPE_CHECKERS].iter().any(|list| among(name, list));
        let actions = operands.iter().take(if is_known { 0 } else { 2 }).filter(|word| !word.contains('/'));
        if among(name, SHIPPERS)
            || actions.chain([&name]).any(|word| LEAVES_THE_MACHINE.is_match(word))
            || args.iter().chain([&name]).any(|word| REWRITES_OR_WAITS.is_match(word))
        {
            return Effect::Unfit;
        }
        let only_looks = args.iter().any(|arg| among(arg, "--check --check-only --diff --list-different -l -c"));
        let kind = match (name, &operands[..]) {
            ("vitest", ["bench" | "dev", ..]) => return Effect::Unfit,
            ("ruff", ["format", ..]) | ("cargo", ["fmt", ..]) if !only_looks => return Effect::Unfit,
            _ if among(name, FORMATTERS) && !only_looks => return Effect::Unfit,
            _ if among(name, TEST_RUNNERS) => Test,
            _ if among(name, LINTERS) || among(name, FORMATTERS) => Lint,
            _ if among(name, TYPE_CHECKERS) => Types,
            _ if among(name, BUNDLERS) => Build,
            ("ruff" | "biome", _) | ("golangci-lint", ["run", ..]) => Lint,
            ("cargo", ["fmt" | "clippy", ..]) | ("go", ["vet", ..]) => Lint,
            ("cargo", ["test" | "nextest", ..]) | ("go" | "bun", ["test", ..]) => Test,
            ("cargo", ["build" | "check" | "doc", ..]) | ("go", ["build", ..]) => Build,
            ("node", _) if args.contains(&"--test") => Test,
            ("python" | "python3", ["manage.py", "test", ..]) | ("django", ["test", ..]) => Test,
            ("mvn" | "mvnw" | "gradle" | "gradlew", goals) => return java_goals(goals),
            ("rake", tasks) => return rake_tasks(tasks),
            ("ruby", [file, tasks @ ..]) if file_name(file) == "rake" => return rake_tasks(tasks),
            ("make", targets) if !args.iter().any(|arg| among(arg, "-C -f")) => return self.targets(targets, depth),
            ("npm" | "pnpm" | "yarn" | "bun", _) => return self.package_script(name, args, depth),
            ("node" | "python" | "python3" | "ruby" | "sh" | "bash", [file, ..]) => return self.own_script(file),
            _ => return self.own_script(program),
        };
        Effect::Checks([kind].into())
    }

    /// Only its name speaks for it.
    fn own_script(&self, path: &str) -> Effect {
        let kind = named(file_name(path)).filter(|kind| *kind != Build);
        match kind {
            _ if LEAVES_THE_MACHINE.is_match(file_name(path)) => Effect::Unfit,
            Some(kind) if self.files.has(shell::relative(path)) && !OTHER_WORK.is_match(path) => {
                Effect::Checks([kind].into())
            }
            _ => Effect::Unknown,
        }
    }

    fn package_script(&mut self, manager: &str, args: &[&str], depth: usize) -> Effect {
        let Some(call) = node::ScriptCall::read(args) else { return Effect::Unknown };
        let lines = call.lines(self.files);
        match lines.is_empty() {
            // These two run an installed program where there is no such script.
            true if among(manager, "pnpm yarn") && depth < MAX_DEPTH => self.effect(call.words, depth + 1),
            true => Effect::Unknown,
            false => self.script(call.name, &lines, depth),
        }
    }

    fn targets(&mut self, words: &[&str], depth: usize) -> Effect {
        let Some(file) = makefile::NAMES.into_iter().find(|name| self.files.has(name)) else { return Effect::Unknown };
        let targets = words.iter().filter(|word| !word.contains('=') && word.parse::<u32>().is_err());
        let mut targets: BTreeSet<String> = targets.map(|&target| target.to_owned()).collect();
        let name = match Vec::from_iter(targets.iter().map(String::as_str)).join(" ").as_str() {
            "" => "all".to_owned(),
            "check" => "test".to_owned(),
            names => names.to_owned(),
        };
        if targets.is_empty() {
            targets.insert(String::new());
        }
        self.script(&name, &Makefile::new(self.files.text(file)).commands(&targets), depth)
    }

    /// What its commands check, or else what its name says. One unfit command makes it unfit.
    fn script(&mut self, name: &str, lines: &[String], depth: usize) -> Effect {
        if depth >= MAX_DEPTH || self.scripts_left == 0 {
            return Effect::Unfit;
        }
        self.scripts_left -= 1;
        let (mut kinds, mut has_unknown) = (Kinds::new(), false);
        for words in lines.iter().flat_map(|line| shell::word_lists(line)) {
            match self.effect(&words.iter().map(String::as_str).collect::<Vec<_>>(), depth + 1) {
                Effect::Checks(more) => kinds.extend(more),
                Effect::Unknown => has_unknown = true,
                Effect::Unfit => return Effect::Unfit,
            }
        }
        if has_unknown {
            kinds.extend(named(name));
        }
        if kinds.is_empty() || OTHER_WORK.is_match(name) { Effect::Unknown } else { Effect::Checks(kinds) }
    }
}

fn java_goals(goals: &[&str]) -> Effect {
    let kind = |goal: &&str| match goal.rsplit(':').next() {
        Some("test" | "verify" | "package" | "install" | "build") => Some(Test),
        Some("check") if !goal.contains(':') => Some(Test),
        Some("check" | "spotlessCheck" | "ktlintCheck" | "detekt" | "lint") => Some(Lint),
        Some("compile" | "assemble" | "clean" | "pom.xml") => Some(Build),
        _ => None,
    };
    goals
        .iter()
        .map(kind)
        .collect::<Option<Kinds>>()
        .filter(|all| !all.is_empty())
        .map_or(Effect::Unknown, Effect::Checks)
}

/// By convention, the default task runs the tests.
fn rake_tasks(tasks: &[&str]) -> Effect {
    let kind = |task: &&str| if *task == "rubocop" { Some(Lint) } else { named(task).filter(|kind| *kind != Build) };
    let kinds = if tasks.is_empty() { Some([Test].into()) } else { tasks.iter().map(kind).collect() };
    kinds.map_or(Effect::Unknown, Effect::Checks)
}
