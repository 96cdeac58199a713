//! A Makefile's or a justfile's targets and variables, as far as they can be read without running it.

use std::collections::{BTreeMap, BTreeSet};

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, among, single_spaced, without_bom};

/// In the order in which make looks for them.
pub const NAMES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];
const INCLUDE: &str = "include";
/// The names that act on every target. Lines that are neither rule nor variable are kept under `include`.
const GLOBAL: &str = "include SHELL .SHELLFLAGS MAKEFLAGS .IGNORE .ONESHELL .DEFAULT_GOAL PATH";
/// A rule for more targets than this is read for the first of them only.
const MAX_TARGETS: usize = 16;

static INCLUSION: Pattern = pattern!(r"^[-s]?include [^:=]");
/// A variable or a function, which may hold a `=` of its own, as `$(SOURCES:.c=.o)` does.
static REFERENCE: Pattern = pattern!(r"\$[({](?:[^(){}]|[({][^(){}]*[)}])*[)}]");

#[derive(Default)]
pub struct Makefile {
    /// The lines of each target and variable.
    entries: BTreeMap<String, Vec<String>>,
    targets: BTreeSet<String>,
    default: String,
    exported: Vec<String>,
}

impl Makefile {
    pub fn new(text: &str) -> Self {
        let (mut file, mut current) = (Self::default(), Vec::new());
        for line in without_bom(text).replace('\r', "").replace("\\\n", " ").lines() {
            let tidy = single_spaced(line);
            if tidy.is_empty() || tidy.starts_with('#') {
                continue;
            }
            let mut content = tidy.as_str();
            if !line.starts_with(['\t', ' ']) || current.is_empty() {
                if INCLUSION.is_match(&tidy) {
                    current = vec![INCLUDE.to_owned()];
                } else if let Some((head, tail)) = tidy.find([':', '=']).map(|at| tidy.split_at(at)) {
                    current = file.declare(head, tail);
                    content = tail[1..].split(" #").next().unwrap_or_default().trim_start_matches(['=', ' ']);
                }
            }
            for name in &current {
                file.entries.entry(name.clone()).or_default().extend((!content.is_empty()).then(|| content.to_owned()));
            }
        }
        file
    }

    /// Notes the names of a rule or a variable, and returns them. `tail` starts at the first `:` or `=`.
    fn declare(&mut self, head: &str, tail: &str) -> Vec<String> {
        let names = head.trim_end_matches(['?', '+', ' ']).split(' ').filter(|name| !among(name, "export override"));
        let mut names: Vec<String> = names.map(str::to_owned).collect();
        // With a `=` before any recipe or comment it sets a variable, perhaps for some targets only.
        let before_recipe = tail.split([';', '#']).next().unwrap_or_default();
        if !REFERENCE.replace_all(before_recipe, "").contains('=') {
            self.targets.extend(names.iter().cloned());
            if self.default.is_empty() && !head.starts_with('.') {
                self.default = names.first().cloned().unwrap_or_default();
            }
        }
        names.truncate(MAX_TARGETS);
        if head.starts_with("export ") {
            self.exported.extend(names.iter().cloned());
        }
        names
    }

    pub fn has_target(&self, name: &str) -> bool {
        self.targets.contains(name)
    }

    /// Whether it may have targets beyond those that it names.
    pub fn is_open_ended(&self) -> bool {
        self.entries.contains_key(INCLUDE)
            || self.targets.iter().any(|target| target.starts_with('$') || target.ends_with('%'))
    }

    /// The other makefiles that it reads by name.
    pub fn inclusions(&self) -> impl Iterator<Item = &str> {
        let lines = self.entries.get(INCLUDE).into_iter().flatten().filter(|line| INCLUSION.is_match(line));
        let words = lines.flat_map(|line| line.split(' ').skip(1).take_while(|word| !word.starts_with('#')));
        words.filter(|word| !word.contains(['$', '*']))
    }

    /// Whether a recipe of its own may run for some file whose name has one of these ends.
    pub fn may_make(&self, ends: &[&str]) -> bool {
        let fits = |target: &str, end: &str| {
            target.ends_with(end) || target.rsplit_once('%').is_some_and(|(_, after)| end.ends_with(after))
        };
        let is_maker =
            |target: &String| target == ".DEFAULT" || target.contains('$') || ends.iter().any(|end| fits(target, end));
        self.targets.iter().any(is_maker)
    }

    /// The targets, with the prerequisites and variables that they mention.
    pub fn reached(&self, targets: &BTreeSet<String>) -> BTreeMap<&str, &Vec<String>> {
        let asked = targets.iter().map(|target| if target.is_empty() { &self.default } else { target });
        let mut waiting: Vec<_> = asked.chain(&self.exported).map(String::as_str).chain(GLOBAL.split(' ')).collect();
        let mut found = BTreeMap::new();
        while let Some(name) = waiting.pop() {
            let Some((name, entry)) = self.entries.get_key_value(name) else { continue };
            if found.insert(name.as_str(), entry).is_none() {
                for line in entry {
                    // A line of known names lists prerequisites. A command reaches only variables and other makes.
                    let is_list = line.contains("MAKE")
                        || line.contains("make ")
                        || line.split(' ').next().is_some_and(|first| {
                            first != name && (self.entries.contains_key(first) || first.contains('.'))
                        });
                    if is_list {
                        waiting.extend(line.split(' '));
                    }
                    waiting.extend(
                        line.split(['(', '{'])
                            .skip(1)
                            .filter_map(|rest| rest.split([')', '}', ':']).next())
                            .map(str::trim),
                    );
                }
            }
        }
        found
    }

    /// A target's prerequisites, if it has any, and then its recipe.
    pub fn lines_of(&self, target: &str) -> Option<Vec<String>> {
        Some(self.entries.get(target)?.iter().map(|line| self.expanded(line)).collect())
    }

    pub fn commands(&self, targets: &BTreeSet<String>) -> Vec<String> {
        self.reached(targets).into_values().flatten().map(|line| self.expanded(line)).collect()
    }

    /// With a variable that stands for a program replaced by its value.
    fn expanded(&self, line: &str) -> String {
        let line = line.trim_start_matches(['@', '-']);
        let variable = line.strip_prefix("$(").and_then(|rest| rest.split_once(')'));
        let value = variable.and_then(|(name, rest)| {
            Some(format!("{}{rest}", self.entries.get(name)?.last().filter(|value| value.len() < 200)?))
        });
        value.unwrap_or_else(|| line.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_is_told_from_a_variable_whatever_its_references_hold() {
        let text =
            "\u{feff}A := 1\r\nB ::= 2\r\ntest: FLAGS = -q\r\nall lint: $(SRC:.c=.o) ${X:$(Y)=b} # a=b\r\n\tcc\r\n";
        let makefile = Makefile::new(text);

        assert_eq!((makefile.default.as_str(), makefile.targets.len()), ("all", 2));
        assert!(makefile.has_target("lint") && !makefile.is_open_ended());
    }

    #[test]
    fn any_inclusion_may_bring_more_targets() {
        for line in ["include a.mk", "-include $(OBJS:.o=.d)", "sinclude local.mk # note: optional"] {
            assert!(Makefile::new(line).is_open_ended(), "{line}");
        }
    }
}
