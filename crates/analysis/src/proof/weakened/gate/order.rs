//! Whether a command's tests are its last step. If they are not, their failure keeps later steps from running.

use std::collections::BTreeMap;

use agent_build_core::text::{among, file_name};

use super::reach::{joined, json};
use crate::gate::results;
use crate::makefile::Makefile;
use crate::{makefile, shell};

/// Mocha can be told in these to stop at the first failure, and its output does not say that it did.
pub const MOCHA_SETTINGS: [&str; 7] = [
    ".mocharc.js",
    ".mocharc.cjs",
    ".mocharc.json",
    ".mocharc.jsonc",
    ".mocharc.yml",
    ".mocharc.yaml",
    "test/mocha.opts",
];
/// Words that show that a step may run tests, itself or through a program that we cannot follow.
const MAY_TEST: &str = "test nextest pytest py.test unittest jest vitest mocha _mocha ava tap tape node tsx ts-node \
    python python3 ruby rake sh bash tox nox make just npm pnpm yarn bun turbo lerna nx npm-run-all run-s run-p concurrently";
/// Scripts and targets that call each other are followed this often in all.
const MAX_CALLS: usize = 200;

struct Steps<'a> {
    files: &'a BTreeMap<String, String>,
    dir: String,
    /// In running order, with package scripts and make targets replaced by what they run.
    found: Vec<String>,
    calls: usize,
}

/// `files` has the texts that `wanted_files` asks for, and `MOCHA_SETTINGS` in `dir`. What cannot be followed gives false.
pub fn ends_with_tests(dir: Option<&str>, command: &str, files: &BTreeMap<String, String>) -> bool {
    let mut steps = Steps { files, dir: joined("", dir.unwrap_or_default()), found: Vec::new(), calls: 0 };
    steps.follow(command);
    let Some((last, earlier)) = steps.found.split_last() else { return false };
    let is_ambiguous = earlier.iter().any(|step| may_test(step));
    let is_bailing = last.contains("mocha") && steps.has_mocha_bail();
    steps.calls < MAX_CALLS && results::runs_every_test(last) && !is_ambiguous && !is_bailing
}

fn may_test(step: &str) -> bool {
    let Some(words) = shell::lone_command(step) else { return true };
    let mut words = words.iter().skip_while(|word| word.contains('=') || among(word, "npx env cross-env"));
    let program = words.next().map_or("", String::as_str);
    let is_script = program.contains('/') && !program.contains("bin/");
    step.contains(['`', '$']) || is_script || results::is_simple(step) || among(file_name(program), MAY_TEST)
}

impl Steps<'_> {
    fn follow(&mut self, command: &str) {
        self.calls += 1;
        if self.calls >= MAX_CALLS {
            return;
        }
        for step in shell::in_sequence(command) {
            let only = shell::lone_command(step).unwrap_or_default();
            let words: Vec<&str> = only.iter().map(String::as_str).filter(|word| !among(word, "-s --silent")).collect();
            let is_followed = match words[..] {
                ["cd", to] => {
                    self.dir = joined(&self.dir, to);
                    true
                }
                ["npm" | "pnpm" | "yarn", "run" | "run-script", name] | ["npm" | "pnpm" | "yarn", name] => {
                    self.script(name)
                }
                ["make" | "$(MAKE)", target] => self.target(target),
                _ => false,
            };
            if !is_followed {
                self.found.push(step.into());
            }
        }
    }

    fn file(&self, name: &str) -> Option<&String> {
        self.files.get(&joined(&self.dir, name))
    }

    /// Returns whether there is such a script.
    fn script(&mut self, name: &str) -> bool {
        let package = self.file("package.json").and_then(|text| json(text)).unwrap_or_default();
        let text = |name: String| package["scripts"][name].as_str();
        if text(name.into()).is_none() {
            return false;
        }
        for command in ["pre", "", "post"].into_iter().filter_map(|hook| text(format!("{hook}{name}"))) {
            self.follow_apart(command);
        }
        true
    }

    /// Returns whether there is such a target.
    fn target(&mut self, name: &str) -> bool {
        let text = makefile::NAMES.into_iter().find_map(|name| self.file(name));
        let makefile = Makefile::new(text.map_or("", String::as_str));
        let Some(lines) = makefile.lines_of(name) else { return false };
        for (index, line) in lines.iter().enumerate() {
            let targets: Vec<&str> = line.split(' ').filter(|word| makefile.lines_of(word).is_some()).collect();
            let is_prerequisites = index == 0 && !targets.is_empty() && !results::is_simple(line);
            if is_prerequisites {
                targets.iter().for_each(|target| self.follow_apart(&format!("make {target}")));
            }
            // It may be a command all the same, one of whose words happens to name a target.
            if !is_prerequisites || targets.len() < line.split(' ').count() {
                self.follow_apart(line);
            }
        }
        true
    }

    /// As a shell of its own runs it, whose `cd` does not last.
    fn follow_apart(&mut self, command: &str) {
        let dir = self.dir.clone();
        self.follow(command);
        self.dir = dir;
    }

    fn has_mocha_bail(&self) -> bool {
        let package = self.file("package.json").and_then(|text| json(text)).unwrap_or_default();
        let in_file = |name: &&str| self.file(name).is_some_and(|text| text.contains("bail"));
        package["mocha"]["bail"] == true || MOCHA_SETTINGS.iter().any(in_file)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_runner_with_no_step_after_it_and_no_tests_before_it_ends_a_command() {
        let scripts = serde_json::json!({"scripts": {
            "test": "npm run lint && c8 mocha", "lint": "eslint .", "then-lint": "jest && eslint .",
            "hooked": "jest", "posthooked": "tsd", "twice": "jest a && jest b", "bails": "mocha --bail", "loop": "npm run loop",
        }});
        let makefile = "PY = python3\nunit:\n\t$(PY) -m pytest\nlint:\n\truff check\nall: lint unit\nlate: unit lint\n";
        let mut files =
            BTreeMap::from([("package.json".into(), scripts.to_string()), ("Makefile".into(), makefile.into())]);
        for command in
            ["pytest -q", "npm test", "yarn test", "ruff check && pytest", "cd api && pytest", "make unit", "make all"]
        {
            assert!(ends_with_tests(None, command, &files), "{command}");
        }
        let scripts =
            ["then-lint", "hooked", "twice", "bails", "loop", "missing"].map(|name| format!("npm run {name}"));
        let others = ["make late", "sh test.sh", "./unit.sh && pytest", "pytest; mypy", "pytest | tee log", "tox", ""];
        for command in scripts.iter().map(String::as_str).chain(others) {
            assert!(!ends_with_tests(None, command, &files), "{command}");
        }
        files.insert("web/package.json".into(), r#"{"scripts": {"build": "vite", "then-lint": "vitest run"}}"#.into());
        assert!(!ends_with_tests(None, "(cd web && npm run build) && npm run then-lint", &files));
        files.insert(".mocharc.yml".into(), "bail: true\n".into());
        assert!(!ends_with_tests(None, "npm test", &files));
    }
}
