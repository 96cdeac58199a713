//! Follows the gate's commands to the package scripts, make targets and files that they run.

use std::collections::{BTreeMap, BTreeSet};

use agent_build_core::text::{among, file_name, without_bom};
use serde_json::Value;

use crate::makefile::Makefile;
use crate::shell;

pub const MAKEFILES: &str = "Makefile makefile GNUmakefile justfile Justfile";
/// The most command lines that are followed.
const MAX_COMMANDS: usize = 2000;
const INTERPRETERS: &str = "sh bash zsh dash source . python python3 node tsx ts-node ruby perl php";

#[derive(Default)]
pub struct Reach {
    /// The scripts that run, each with its folder, or with None if it runs in every package of a workspace.
    scripts: BTreeSet<(Option<String>, String)>,
    /// The targets asked for in each folder; the empty name is the default target.
    pub targets: BTreeMap<String, BTreeSet<String>>,
    /// Scripts and settings files that a command names.
    pub files: BTreeSet<String>,
    /// Files that would be run in place of a tool, if they were added.
    pub shadows: BTreeSet<String>,
    pub words: BTreeSet<String>,
    waiting: Vec<(String, String)>,
}

/// The files whose text on the base lets the commands be followed further. Some may not exist.
pub fn wanted_files(commands: &[(Option<String>, String)]) -> Vec<String> {
    let reach = Reach::new(&GateCommands { commands, base_files: &BTreeMap::new() });
    let dirs = commands.iter().map(|(dir, _)| joined("", dir.as_deref().unwrap_or_default()));
    let dirs = dirs.chain(reach.scripts.into_iter().filter_map(|(dir, _)| dir)).chain(reach.targets.into_keys());
    let manifests =
        dirs.flat_map(|dir| MAKEFILES.split(' ').chain(["package.json"]).map(move |name| joined(&dir, name)));
    manifests.chain(reach.files).collect::<BTreeSet<_>>().into_iter().collect()
}

pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(dir, _)| dir)
}

/// A path from the repository's root, which it cannot leave.
pub fn joined(dir: &str, path: &str) -> String {
    let mut parts = Vec::new();
    for part in dir.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

impl Reach {
    pub fn new(gate: &GateCommands) -> Self {
        let start = gate
            .commands
            .iter()
            .map(|(dir, command)| (joined("", dir.as_deref().unwrap_or_default()), command.clone()));
        let mut reach = Self { waiting: start.collect(), ..Self::default() };
        let mut seen = BTreeSet::new();
        while let Some((mut dir, text)) = reach.waiting.pop() {
            if !seen.insert((dir.clone(), text.clone())) {
                continue;
            }
            for words in shell::word_lists(&text).iter().take(MAX_COMMANDS) {
                // A quoted word may be a command too, as after `sh -c`. A substitution stays one word, since what a
                // test script runs for its output is the code under test.
                let inner = words.iter().filter(|word| word.contains(char::is_whitespace));
                reach.waiting.extend(inner.map(|word| (dir.clone(), word.clone())));
                let words = words.iter().map(|word| word.trim_start_matches('@'));
                let words: Vec<_> =
                    words.flat_map(|word| word.splitn(2, |sign| sign == '=' && word.starts_with('-'))).collect();
                match words[..] {
                    // Where a variable leads is not known, and it is most often the repository's root.
                    ["cd", to] if to.contains(['$', '`']) => {}
                    ["cd", to] => dir = joined(&dir, to),
                    _ => reach.follow(&dir, &words, gate.base_files),
                }
            }
            if seen.len() >= MAX_COMMANDS {
                break;
            }
        }
        reach
    }

    /// Whether the gate runs this script of the package in `dir`, or runs it before or after one.
    pub fn runs(&self, dir: &str, script: &str) -> bool {
        let reached = self.scripts.iter().filter(|(place, _)| place.as_deref().is_none_or(|place| place == dir));
        reached.into_iter().any(|(_, pattern)| is_script(pattern, script))
    }

    fn follow(&mut self, dir: &str, words: &[&str], base: &BTreeMap<String, String>) {
        self.words.extend(words.iter().map(|word| file_name(word).to_owned()));
        let option = |names| words.windows(2).find(|pair| among(pair[0], names)).map(|pair| pair[1]);
        let after =
            |programs| words.iter().position(|word| among(file_name(word), programs)).map(|at| &words[at + 1..]);
        let plain = |word: &&&str| !word.starts_with('-') && !word.contains('=');

        let program = words.iter().find(|word| plain(word) && !among(word, "exec env time then do if"));
        let interpreted = after(INTERPRETERS).filter(|rest| !rest.iter().any(|word| among(word, "-m --test --check")));
        let named = [
            program.filter(|word| word.contains('/')).copied(),
            interpreted.and_then(|rest| rest.iter().find(plain)).copied(),
            option("-c --config --config-file --rcfile --project"),
        ];
        for path in named.into_iter().flatten().filter(|word| !word.contains(['$', '*']) && !word.starts_with('/')) {
            let path = joined(dir, path);
            let is_shell = path.ends_with(".sh") || !file_name(&path).contains('.');
            if is_shell && !self.files.contains(&path) {
                self.waiting.extend(base.get(&path).map(|text| (dir.to_owned(), text.clone())));
            }
            self.files.extend((!path.is_empty()).then_some(path));
        }
        if let Some(module) = option("-m").filter(|module| among(module, "pytest unittest mypy ruff flake8 coverage")) {
            self.shadows.extend(
                [".py", "/__main__.py", "/__init__.py"].map(|ending| joined(dir, &format!("{module}{ending}"))),
            );
        }
        if let Some(rest) = after("npm pnpm yarn bun turbo lerna nx npm-run-all run-s run-p concurrently") {
            let place = joined(dir, option("--prefix -C --dir --cwd").unwrap_or_default());
            let is_everywhere = words.iter().any(|word| {
                among(
                    word,
                    "-r --recursive -w --workspace --workspaces -ws --filter workspace workspaces turbo lerna nx",
                )
            });
            for name in rest.iter().take_while(|word| **word != "--").filter(plain) {
                // A quoted name may come with arguments.
                let name = name.split_whitespace().next().unwrap_or_default();
                let name = if among(name, "t tst") { "test" } else { name.trim_start_matches("npm:") };
                if self.scripts.insert(((!is_everywhere).then(|| place.clone()), name.to_owned())) {
                    let package =
                        base.get(&joined(&place, "package.json")).and_then(|text| json(text)).unwrap_or_default();
                    let scripts = package.get("scripts").and_then(|scripts| scripts.as_object()).into_iter().flatten();
                    let texts =
                        scripts.filter(|(script, _)| is_script(name, script)).filter_map(|(_, text)| text.as_str());
                    self.waiting.extend(texts.map(|text| (place.clone(), text.to_owned())));
                }
            }
        }
        if let Some(rest) = after("make gmake just $(MAKE) ${MAKE}") {
            let elsewhere = option("-C --directory");
            let place = joined(dir, elsewhere.unwrap_or_default());
            let mut asked: BTreeSet<_> = rest
                .iter()
                .filter(plain)
                .filter(|word| Some(**word) != elsewhere && word.parse::<u32>().is_err())
                .map(|word| word.to_string())
                .collect();
            asked.extend(asked.is_empty().then(String::new));
            let known = self.targets.entry(place.clone()).or_default();
            if !asked.is_subset(known) {
                known.extend(asked.iter().cloned());
                for text in MAKEFILES.split(' ').filter_map(|name| base.get(&joined(&place, name))) {
                    let makefile = Makefile::new(text);
                    self.waiting.extend(makefile.commands(&asked).into_iter().map(|command| (place.clone(), command)));
                    // An optional one acts as soon as it is added.
                    let included: Vec<String> = makefile.inclusions().map(|path| joined(&place, path)).collect();
                    self.shadows.extend(included.iter().cloned());
                    self.files.extend(included);
                }
            }
        }
    }
}

fn is_script(pattern: &str, script: &str) -> bool {
    let is_hook = ["pre", "post"].iter().any(|hook| script.strip_prefix(hook) == Some(pattern));
    script == pattern
        || is_hook
        || pattern.split_once('*').is_some_and(|(start, _)| !start.is_empty() && script.starts_with(start))
}

pub struct GateCommands<'a> {
    /// Each command with its folder.
    pub commands: &'a [(Option<String>, String)],
    /// The base's text of the files that `wanted_files` asked for, where they exist.
    pub base_files: &'a BTreeMap<String, String>,
}

pub fn json(text: &str) -> Option<Value> {
    serde_json::from_str(without_bom(text)).ok()
}
