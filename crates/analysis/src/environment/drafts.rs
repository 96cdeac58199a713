//! The gates that a repository's files suggest, the best first.

use super::ci::{CheckKind, Ci, SkipReason, SkippedCheck, TakenCheck};
use super::ecosystem::Ecosystem;
use super::files::Files;
use super::projects::Project;
use super::python::Sets;
use super::{guide, node, projects};
use crate::config::GateEntry;

/// A gate's commands, before anything is known of what they need.
#[derive(Clone, Default, PartialEq)]
pub struct Draft {
    pub sources: Vec<String>,
    pub entries: Vec<GateEntry>,
    pub taken: Vec<TakenCheck>,
    pub skipped: Vec<SkippedCheck>,
    /// What the CI installs for the checks that are taken.
    pub installs: Vec<String>,
    pub sets: Sets,
}

impl Draft {
    /// Commands that come before the CI's.
    pub fn given(source: &str, entries: Vec<GateEntry>, ci: &Ci) -> Self {
        let is_run =
            |check: &&TakenCheck| entries.iter().any(|it| (&it.run, &it.dir) == (&check.entry.run, &check.entry.dir));
        let outranked =
            ci.checks.iter().filter(|check| !is_run(check)).map(|check| check.skipped(SkipReason::Outranked));
        let mut draft = Self { sources: vec![source.into()], skipped: outranked.collect(), entries, ..Self::default() };
        draft.add_skipped(ci);
        draft
    }

    /// Adds the checks that the CI's reader left out, unless an entry runs them after all.
    fn add_skipped(&mut self, ci: &Ci) {
        let is_missed = |skipped: &&SkippedCheck| self.entries.iter().all(|entry| entry.run != skipped.what);
        self.skipped.extend(ci.skipped.iter().filter(is_missed).cloned());
    }

    fn add(&mut self, entry: &GateEntry, source: &str) {
        self.entries.push(entry.clone());
        if !self.sources.iter().any(|known| known == source) {
            self.sources.push(source.into());
        }
    }

    fn take(&mut self, check: TakenCheck) {
        self.add(&check.entry, &check.source);
        self.taken.push(check);
    }
}

pub fn from_guide(files: &Files, ci: &Ci) -> Option<Draft> {
    ["AGENTS.md", "CLAUDE.md"].into_iter().find_map(|name| {
        let commands = guide::commands(files.text(name), files);
        (!commands.is_empty()).then(|| Draft::given(name, commands.into_iter().map(GateEntry::from).collect(), ci))
    })
}

/// The CI's checks; then its lints with the tests that the manifests imply; then those alone. A gate needs some tests.
pub fn from_ci(files: &Files, ci: &Ci) -> Vec<Draft> {
    let (projects, mut drafts) = (projects::find(files), Vec::new());
    if ci.checks.iter().any(TakenCheck::runs_tests) {
        let sets = if ci.installs_for_python_tests() { Sets::OfCi } else { Sets::Guessed };
        drafts.push(Draft { installs: ci.installs(true), sets, ..combine(ci, |_| true, &projects) });
    }
    if !projects.is_empty() {
        let is_implied = |check: &TakenCheck| projects.iter().any(|project| project.is(check));
        let with_lints = combine(ci, |check| !check.runs_tests() || is_implied(check), &projects);
        drafts.extend([Draft { installs: ci.installs(false), ..with_lints }, combine(ci, is_implied, &projects)]);
    }
    drafts
}

/// The other checks are those that an earlier draft has tried in vain.
fn combine(ci: &Ci, is_taken: impl Fn(&TakenCheck) -> bool, projects: &[Project]) -> Draft {
    let (checks, others): (Vec<_>, Vec<_>) = ci.checks.iter().cloned().partition(|check| is_taken(check));
    let failed = others.iter().map(|check| check.skipped(SkipReason::FailsOnBase));
    let mut draft = Draft { skipped: failed.collect(), ..Draft::default() };
    let is_tested = |project: &&Project| {
        let is_alone = projects.iter().filter(|other| other.entry.dir == project.entry.dir).count() == 1;
        let covers = |check: &TakenCheck| !ci.has_skipped_tests && project.is_tested_by(check, is_alone);
        checks.iter().any(|check| check.runs_tests() && (project.is(check) || covers(check)))
    };
    let untested: Vec<&Project> = projects.iter().filter(|project| !is_tested(project)).collect();
    for mut check in checks {
        let own = projects.iter().find(|project| project.entry.dir.is_some() && project.entry.dir == check.entry.dir);
        check.entry.paths_ignore = own.and_then(|project| project.entry.paths_ignore.clone());
        draft.take(check);
    }
    for Project { entry, source, .. } in untested {
        let has_others = draft.taken.iter().any(|check| check.runs_tests() && check.entry.dir == entry.dir);
        if entry.dir.is_none() && !(has_others && ci.has_skipped_tests) {
            draft.add(entry, source);
        } else {
            draft.take(TakenCheck { entry: entry.clone(), source: source.clone(), kinds: [CheckKind::Test].into() });
        }
    }
    draft.add_skipped(ci);
    draft
}

impl Project {
    fn is(&self, check: &TakenCheck) -> bool {
        (&self.entry.run, &self.entry.dir) == (&check.entry.run, &check.entry.dir)
    }

    /// A script or a Makefile is taken to test the project in its folder, if there is only one.
    fn is_tested_by(&self, check: &TakenCheck, is_alone: bool) -> bool {
        let is_its_kind =
            check.ecosystem().map_or(is_alone, |ecosystem| self.ecosystem.is_none_or(|own| own == ecosystem));
        let tests_all = self.ecosystem == Some(Ecosystem::Node) && node::runs_in_every_workspace(&check.entry.run);
        tests_all || is_its_kind && check.entry.dir == self.entry.dir
    }
}
