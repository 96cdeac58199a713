//! Reads the commands of one job or one tox environment in turn, and takes those that are checks.

use std::collections::BTreeMap;

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, among, file_name};

use super::recognise::{Kinds, kinds};
use super::{CheckKind, Ci, Identity, SkipReason, TakenCheck, budget, nox, pre_commit, tox};
use crate::config::GateEntry;
use crate::environment::files::{Files, joined};
use crate::environment::python;
use crate::launcher::unwrapped;
use crate::shell;

const MAX_COMMAND_BYTES: usize = 1000;
/// A workflow runs tox, which may run nox or itself.
const MAX_DEPTH: usize = 2;
pub const LINT_VENV: &str = "~/.lint";
/// gofmt exits 0 whatever it finds, so every project wraps it in a script of its own. This one prints the files too.
const GOFMT: &str = "gofmt -l . | (! grep .)";
/// They may stand before a command.
const KEYWORDS: &str = "if then else elif do while until ! { sudo";
/// Commands that only prepare the runner or report, so that nobody misses them in the gate.
const CHORES: &str = "echo printf true exit set ls cat pwd env which mkdir rm cp mv ln chmod touch sleep source . sudo apt apt-get \
                      brew git gh rustup corepack codecov coveralls curl wget tar unzip virtualenv venv test [ ! find";
const CHORE_ACTIONS: &str = "install ci i sync add config fetch download env version --version -v -V list freeze show \
                             erase combine xml html lcov json report mod";
/// They install what CI's own machinery needs.
const MACHINERY: &str = "pip tox tox-gh tox-gh-actions tox-uv nox pre-commit prek coveralls codecov twine cibuildwheel uv \
                         poetry pdm pipenv";

static CONTROL_FLOW: Pattern = pattern!(r"(?m)^\s*(?:if|for|while|until|case|function)\s|<<");
static VARIABLE: Pattern = pattern!(r"\$\{?([A-Za-z_]\w*)");
static GOFMT_CHECK: Pattern = pattern!(r"\bgofmt(?: -\w)* -[ld]\b");
static IGNORES_FAILURE: Pattern = pattern!(r"\|\|\s*(?:true|:|exit 0)\s*$");
static CONTINUATION: Pattern = pattern!(r"\s*\\\r?\n\s*");
/// They pick a toolchain, of which the sandbox has one.
static TOOLCHAIN_CHOICE: Pattern =
    pattern!(r"^(?:(cargo) \+(?:stable|[\d.]+)|(uv run|uvx)((?: \S+)*?) (?:--python|-p)[ =]\S+)");

/// Where commands run, and what those before them have done.
#[derive(Clone)]
pub struct Scope<'a> {
    pub files: &'a Files,
    pub source: String,
    /// Empty for the root.
    pub dir: String,
    pub env: BTreeMap<String, String>,
    /// Whether an earlier entry of the job's matrix has been read.
    pub is_repeat: bool,
    /// They join the set-up once a check follows them.
    pub installs: Vec<String>,
    /// Only checks of this kind are taken, and nothing is said of the rest.
    pub only: Option<CheckKind>,
    /// Whether Python packages go into an environment apart from the tests', whose versions they must not change.
    pub is_apart: bool,
    pub has_checks: bool,
    pub has_tests: bool,
    pub depth: usize,
}

impl<'a> Scope<'a> {
    pub fn new(files: &'a Files, source: &str) -> Self {
        Self {
            files,
            source: source.into(),
            dir: String::new(),
            env: BTreeMap::new(),
            is_repeat: false,
            installs: Vec::new(),
            only: None,
            is_apart: false,
            has_checks: false,
            has_tests: false,
            depth: 0,
        }
    }

    /// For what `file`, in this scope's folder, has to run. It starts with an environment of its own.
    pub fn inner(&self, file: &str) -> Self {
        Self { source: joined(&self.dir, file), installs: Vec::new(), depth: self.depth + 1, ..self.clone() }
    }

    /// Takes note of what `other` has taken.
    pub fn absorb(&mut self, other: &Self) {
        self.has_checks |= other.has_checks;
        self.has_tests |= other.has_tests;
    }

    pub fn run(&mut self, ci: &mut Ci, script: &str) {
        let script = CONTINUATION.replace_all(script, " ");
        if CONTROL_FLOW.is_match(&script) {
            return self.skip_checks_in(ci, &script);
        }
        let mut commands = shell::in_sequence(&script).into_iter();
        while let Some(command) = commands.next() {
            if !ci.budget.spend(budget::COMMAND) {
                return self.skip_the_rest(ci);
            }
            if !self.command(ci, command) {
                return commands.for_each(|rest| self.skip_checks_in(ci, rest));
            }
        }
    }

    /// For a script that cannot be followed.
    pub fn skip_checks_in(&mut self, ci: &mut Ci, script: &str) {
        if GOFMT_CHECK.is_match(script) {
            self.take(ci, GOFMT, GOFMT.into(), [CheckKind::Lint].into());
        }
        self.list_checks_in(ci, script, SkipReason::Unrecognised);
    }

    pub fn list_checks_in(&self, ci: &mut Ci, script: &str, why: SkipReason) {
        for words in shell::word_lists(script) {
            let words: Vec<&str> = words.iter().map(String::as_str).skip_while(|it| among(it, KEYWORDS)).collect();
            if self.kinds(ci, &words).is_some() {
                self.skip(ci, &words.join(" "), why);
            }
        }
    }

    /// Returns false when the commands after it would run in an unknown place.
    fn command(&mut self, ci: &mut Ci, command: &str) -> bool {
        let command = TOOLCHAIN_CHOICE.replace(command, "$1$2$3");
        let lists = shell::word_lists(&command);
        let words = lists.first().map(|words| as_strs(words)).unwrap_or_default();
        let is_unknown = |found: regex::Captures| !self.env.contains_key(&found[1]) && !among(&found[1], "HOME PWD");
        let needs_event = VARIABLE.captures_iter(&command).any(is_unknown);
        let is_plain = shell::plain_words(&command).is_some() && command.len() <= MAX_COMMAND_BYTES;
        let core = unwrapped(&words);
        let (program, args) = core.split_first().map_or(("", &[][..]), |(program, args)| (*program, args));
        match (file_name(program), args) {
            ("cd", [dir]) if is_plain => return self.enter(dir),
            ("cd" | "pushd", _) => {
                self.skip_checks_in(ci, &command);
                return false;
            }
            ("export", variables) if is_plain && !command.contains('$') => {
                let pairs = variables.iter().filter_map(|variable| variable.split_once('='));
                self.env.extend(pairs.map(|(name, value)| (name.into(), value.into())));
            }
            _ if IGNORES_FAILURE.is_match(&command) => {}
            _ if GOFMT_CHECK.is_match(&command) => self.skip_checks_in(ci, &command),
            ("", _) => {}
            ("git", ["diff", options @ ..]) if options.iter().any(|it| among(it, "--exit-code --quiet --check")) => {
                self.skip(ci, &command, SkipReason::Unrecognised);
            }
            // A check may follow a chore, as it does `sudo` or `echo x;`.
            _ if is_chore(core) && (!is_plain || needs_event || program == "sudo") => self.skip_checks_in(ci, &command),
            _ if !is_plain => self.skip(ci, &command, SkipReason::Unrecognised),
            _ if needs_event => self.skip(ci, &command, SkipReason::NeedsEvent),
            ("pip" | "pip3", ["install", packages @ ..]) | ("uv", ["pip", "install", packages @ ..]) => {
                self.pip_install(packages);
            }
            ("uv", ["sync", ..]) if self.files.has(&joined(&self.dir, "uv.lock")) => {
                self.install(format!("{command} --inexact"));
            }
            ("poetry" | "pdm" | "gem", ["install", ..]) => self.install(command.to_string()),
            ("npm", ["install" | "i", "-g" | "--global", packages @ ..]) => self.npm_install(packages),
            _ if is_chore(core) => {}
            ("tox" | "nox", _) if !ci.budget.spend(budget::LOOKUP) => self.skip_the_rest(ci),
            ("tox", args) if self.depth < MAX_DEPTH => tox::take(ci, self, args),
            ("nox", args) if self.depth < MAX_DEPTH => nox::take(ci, self, args),
            // Its hooks are taken whether or not a workflow runs them.
            ("pre-commit" | "prek", _) if self.files.has(pre_commit::FILE) => {}
            ("cargo", [toolchain, ..]) if toolchain.starts_with('+') => {
                self.skip(ci, &command, SkipReason::OtherPlatform)
            }
            // One shard is only a part of the tests.
            _ if command.contains("shard") => self.skip(ci, &command, SkipReason::Unrecognised),
            _ => match self.kinds(ci, &words) {
                Some(kinds) => self.take(ci, &command, core.join(" "), kinds),
                None => self.skip(ci, &command, SkipReason::Unrecognised),
            },
        }
        true
    }

    fn kinds(&self, ci: &mut Ci, words: &[&str]) -> Option<Kinds> {
        let key = (self.dir.clone(), shell::join(words.iter().copied()));
        if !ci.recognised.contains_key(&key) && ci.budget.spend(budget::LOOKUP) {
            ci.recognised.insert(key.clone(), kinds(words, &self.files.within(&self.dir)));
        }
        ci.recognised.get(&key)?.clone()
    }

    /// Returns false for a folder that is not in the tree.
    pub fn enter(&mut self, dir: &str) -> bool {
        let mut names: Vec<&str> = self.dir.split('/').filter(|name| !name.is_empty()).collect();
        for name in dir.split('/').filter(|name| !matches!(*name, "" | ".")) {
            if name != ".." {
                names.push(name);
            } else if names.pop().is_none() {
                return false;
            }
        }
        let reached = names.join("/");
        let exists = !dir.starts_with('/') && (reached.is_empty() || self.files.has_dir(&reached));
        if exists {
            self.dir = reached;
        }
        exists
    }

    pub fn pip_install(&mut self, words: &[&str]) {
        let name = |word: &str| word.split(['=', '<', '>', '~', '[']).next().unwrap_or_default().to_lowercase();
        let is_idle =
            |word: &&str| among(word, "-U --upgrade --user --system -q --quiet") || among(&name(word), MACHINERY);
        let mut wanted: Vec<&str> = Vec::new();
        for word in words.iter().copied().filter(|word| !is_idle(word)) {
            // A copy of the project would hide the edits that an agent makes to it.
            if (word == "." || word.starts_with(".["))
                && !wanted.last().is_some_and(|last| among(last, "-e --editable"))
            {
                wanted.push("-e");
            }
            wanted.push(word);
        }
        let names_package = |word: &&str| !word.starts_with('-') || word.starts_with("-r") && word.len() > 2;
        // The project itself is in every set-up.
        if !wanted.iter().any(names_package) || wanted == ["-e", "."] {
            return;
        }
        if self.is_apart {
            self.install(format!("python3 -m venv {LINT_VENV}"));
            self.install(format!("{LINT_VENV}/bin/pip install --quiet {}", shell::join(wanted)));
        } else {
            self.install(python::install_command(&self.files.within(&self.dir), &wanted));
        }
    }

    /// Whether the command is a lint that needs nothing of the project installed.
    pub fn only_lints(&self, command: &str) -> bool {
        let (words, files) = (shell::lone_command(command).unwrap_or_default(), self.files.within(&self.dir));
        kinds(&as_strs(&words), &files).is_some_and(|kinds| kinds == [CheckKind::Lint].into())
            && !command.contains("pylint")
    }

    fn npm_install(&mut self, packages: &[&str]) {
        let is_manager =
            |package: &&str| among(package.split('@').next().unwrap_or_default(), "npm pnpm yarn corepack");
        if !packages.is_empty() && !packages.iter().any(is_manager) {
            self.install(format!("npm install --global {}", shell::join(packages.iter().copied())));
        }
    }

    pub fn install(&mut self, command: String) {
        self.installs.push(shell::in_dir(&self.dir, &command));
    }

    pub fn take(&mut self, ci: &mut Ci, command: &str, core: String, kinds: Kinds) {
        if self.only.is_some_and(|kind| !kinds.contains(&kind)) {
            return;
        }
        let assignment = |(name, value): (&String, &String)| format!("{name}={} ", shell::join([value.as_str()]));
        let mut variables: String = self.env.iter().filter(|(name, _)| matters(name)).map(assignment).collect();
        let own: String = shell::assignments(command)
            .filter(|word| word.split_once('=').is_some_and(|(name, _)| matters(name)))
            .collect();
        let identity = Identity { core, variables: (!self.is_repeat).then(|| variables.clone() + &own) };
        if self.is_apart {
            variables += &format!("PATH={LINT_VENV}/bin:$PATH ");
        }
        // A command's own assignments are not in force while its words are expanded.
        let needs_export = !variables.is_empty() && command.contains('$');
        let run = if needs_export { format!("export {variables}&& {command}") } else { variables + command };
        let dir = (!self.dir.is_empty()).then(|| self.dir.clone());
        let entry = GateEntry { dir, ..run.into() };
        let runs_tests = kinds.contains(&CheckKind::Test);
        self.has_tests |= runs_tests;
        if ci.take(TakenCheck { entry, source: self.source.clone(), kinds }, identity) {
            self.has_checks = true;
            self.installs.iter().for_each(|command| ci.install(command, runs_tests));
        }
    }

    pub fn skip(&self, ci: &mut Ci, what: &str, why: SkipReason) {
        if self.only.is_some() {
            return;
        }
        let what = &what[..what.floor_char_boundary(MAX_COMMAND_BYTES)];
        if why != SkipReason::OtherPlatform {
            let runs_tests =
                |words: Vec<String>| self.kinds(ci, &as_strs(&words)).is_some_and(|it| it.contains(&CheckKind::Test));
            ci.has_skipped_tests |= shell::word_lists(what).into_iter().any(runs_tests);
        }
        ci.skip(what, &self.source, why);
    }

    /// For when the budget is used up.
    pub fn skip_the_rest(&self, ci: &mut Ci) {
        ci.has_skipped_tests = true;
        ci.skip(&format!("the rest of {}", file_name(&self.source)), &self.source, SkipReason::TooMany);
    }
}

fn as_strs(words: &[String]) -> Vec<&str> {
    words.iter().map(String::as_str).collect()
}

fn is_chore(core: &[&str]) -> bool {
    let has_threshold = core.iter().any(|word| word.starts_with("--fail-under"));
    let is_java = core.first().is_some_and(|program| among(file_name(program), "mvn mvnw"));
    match core {
        ["yarn" | "bundle"] | ["yarn", "--frozen-lockfile" | "--immutable", ..] | ["report", ..] => true,
        [program, ..] if among(file_name(program), CHORES) => true,
        [program, action, rest @ ..] if action.starts_with('-') => {
            rest.is_empty() && action.contains("version") || among(program, "node npm") && *action == "-v"
        }
        [_, action, ..] => among(action, CHORE_ACTIONS) && !has_threshold && !is_java,
        _ => false,
    }
}

/// Whether a variable may change what a check finds, and is ours to set.
pub fn matters(name: &str) -> bool {
    let is_cosmetic = ["COLOR", "OUTPUT_FORMAT", "TOKEN", "PROXY"].iter().any(|part| name.contains(part));
    let is_machinerys =
        ["PIP_", "CIBW_", "TOX", "COVERALLS", "GITHUB_", "UV_"].iter().any(|start| name.starts_with(start));
    let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') && !name.starts_with(char::is_numeric);
    is_name && !is_cosmetic && !is_machinerys && !among(name, "CI PATH HOME CARGO_INCREMENTAL") && !name.is_empty()
}
