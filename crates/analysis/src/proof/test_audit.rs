//! How a change's tests fare on the base's code, and what the change did to the checks.

use std::collections::HashSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::note::Flag;
use super::reshaping::Reshaping;
use super::sources::Test;
use super::untested::Untested;
use super::weakened::Weakening;
use crate::gate::results::{CaseIndex, CaseResult, Kind, Problem, fits_any_title};
use crate::gate::{Excuse, Exit, Run};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TestAudit {
    /// Whether it changes any program source besides tests.
    pub changes_code: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reshaping: Option<Reshaping>,
    pub tests: Vec<ChangedTest>,
    /// Each command that was named for a criterion.
    pub commands: Vec<CommandOnBase>,
    /// The paths that were named for a criterion and hold no test.
    pub not_tests: Vec<String>,
    pub weakenings: Vec<Weakening>,
    /// Only when the change alters what the gate runs, and a run could tell.
    pub base_definition: Option<BaseDefinition>,
    pub checks: Vec<TaskCheck>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub untested: Option<Untested>,
    /// What the checks found that have no data of their own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<Flag>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CommandOnBase {
    pub command: String,
    pub on_base: OnBase,
    /// It is said to guard what held already, and it fails when the changed source is broken.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub guards: bool,
}

/// A check of a plan's finished task, run again on this tree.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TaskCheck {
    pub command: String,
    pub passes: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChangedTest {
    pub path: String,
    /// `None` stands for the whole file, where its tests cannot be told apart.
    pub name: Option<String>,
    pub on_base: OnBase,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnBase {
    Fails,
    /// It uses a name that the base lacks, or shares a file or a build with a test that does.
    DoesNotLoad,
    TimesOut,
    Passes,
    /// The gate does not run it, even with the change.
    NeverRuns,
    Unknown,
}

/// The gate as the base defines it, on the new code.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BaseDefinition {
    Passes,
    Fails(Box<Run>),
}

/// The gate's runs on three trees.
pub struct Runs<'a> {
    pub base: &'a [Run],
    /// The base's code with the change's tests.
    pub crossed: &'a [Run],
    pub changed: &'a [Run],
}

/// What is looked up for each test.
struct Cases<'a> {
    before: CaseIndex<'a>,
    after: CaseIndex<'a>,
    /// The names of the cases that the base has, or that belong to a test with a title of its own.
    spoken_for: HashSet<&'a str>,
    /// The tests of the command that hangs without the change, as it runs them with it.
    hung: Option<CaseIndex<'a>>,
    names_every_pass: bool,
    /// Where tests are only counted, only a count that grows by all the new ones shows that they ran.
    has_more_tests: bool,
}

impl<'a> Cases<'a> {
    fn new(runs: &Runs<'a>, named: &[(String, Test)]) -> Self {
        let names_every_pass = |run: &Run| {
            let listed = run.tests.cases.iter().filter(|case| case.verdict == CaseResult::Passed).count();
            listed as u64 + run.tests.unlisted.as_ref().map_or(0, |more| u64::from(more.count))
                >= run.tests.passed.into()
        };
        let count = |runs: &[Run]| runs.iter().map(Run::tests_run).sum::<u64>();
        let after = CaseIndex::new(runs.changed);
        let unseen = named.iter().filter(|(path, test)| after.verdicts(path, &test.name).is_empty()).count();
        let hung = runs.newly_red().find(|run| run.exit == Exit::TimedOut);
        let hung = hung.and_then(|hung| runs.changed.iter().find(|run| run.is_same_command(hung)));
        let before = CaseIndex::new(runs.crossed);
        let titled = named.iter().filter(|(_, test)| !fits_any_title(&test.name));
        let titled = titled.flat_map(|(path, test)| [&before, &after].map(|all| all.cases(path, &test.name))).flatten();
        Self {
            spoken_for: titled.chain(runs.base.iter().flat_map(|run| &run.tests.cases)).map(|it| &*it.name).collect(),
            hung: hung.map(|run| CaseIndex::new(std::slice::from_ref(run))),
            before,
            after,
            names_every_pass: runs.changed.iter().all(names_every_pass),
            has_more_tests: count(runs.changed) >= count(runs.base) + unseen as u64,
        }
    }
}

impl OnBase {
    pub fn is_red(self) -> bool {
        matches!(self, Self::Fails | Self::DoesNotLoad | Self::TimesOut)
    }

    /// What one command's run on the base's code says.
    fn of_command(run: Option<&Run>) -> Self {
        match run {
            None => Self::Unknown,
            Some(run) if run.exit == Exit::TimedOut => Self::TimesOut,
            Some(run) if run.could_not_start() || run.ran_no_test() || !matches!(run.exit, Exit::Code(_)) => {
                Self::Unknown
            }
            Some(run) if run.passed() && run.excuse != Some(Excuse::Known) => Self::Passes,
            Some(run) if run.tests.failed == 0 && run.kinds().any(is_about_loading) => Self::DoesNotLoad,
            Some(run) if run.tests.failed > 0 && run.kinds().all(is_about_loading) => Self::DoesNotLoad,
            Some(_) => Self::Fails,
        }
    }

    /// For a test that was red among the others, and whose `runs` were for it alone. `None` when they do not show it.
    pub fn alone(runs: &[Run], path: &str, name: &str) -> Option<Self> {
        let verdicts = CaseIndex::new(runs).verdicts(path, name);
        let passes = verdicts.contains(&&CaseResult::Passed)
            && verdicts.iter().all(|verdict| !matches!(verdict, CaseResult::Failed { .. }))
            && runs.iter().all(|run| run.exit != Exit::TimedOut);
        passes.then_some(Self::Passes)
    }

    /// The result of a criterion's command, which may be red only because it also loads another test's file.
    pub fn of_criterion(run: Option<&Run>, with_change: Option<&Run>) -> Self {
        let all_pass = |(run, with_change): (&Run, &Run)| {
            run.tests.failed == 0 && run.tests.passed > 0 && run.tests.passed >= with_change.tests.passed
        };
        match Self::of_command(run) {
            Self::DoesNotLoad if run.zip(with_change).is_some_and(all_pass) => Self::Passes,
            on_base => on_base,
        }
    }
}

impl fmt::Display for OnBase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Fails => "fails",
            Self::DoesNotLoad => "does not compile or load",
            Self::TimesOut => "times out",
            Self::Passes => "passes",
            Self::NeverRuns => "is not run by the gate",
            Self::Unknown => "was not seen to run",
        })
    }
}

impl Runs<'_> {
    /// `named` are the new and changed tests, and `files` all the test files that were added or changed.
    pub fn judge(&self, named: Vec<(String, Test)>, mut files: Vec<String>) -> Vec<ChangedTest> {
        if self.changed.iter().any(|run| run.tests.runner.is_some()) && !named.is_empty() {
            let cases = Cases::new(self, &named);
            let judged = |(path, Test { name, .. }): (String, Test)| ChangedTest {
                on_base: self.of_test(&cases, &path, &name),
                name: Some(name),
                path,
            };
            return named.into_iter().map(judged).collect();
        }
        files.extend(named.into_iter().map(|(path, _)| path));
        files.sort();
        files.dedup();
        files.into_iter().map(|path| ChangedTest { path, name: None, on_base: self.of_whole_gate() }).collect()
    }

    fn of_test(&self, cases: &Cases, path: &str, name: &str) -> OnBase {
        let fits_any = fits_any_title(name);
        let [before, after] = [&cases.before, &cases.after].map(|all| {
            let own =
                all.cases(path, name).into_iter().filter(|case| !fits_any || !cases.spoken_for.contains(&*case.name));
            own.map(|case| &case.verdict).collect::<Vec<_>>()
        });
        if fits_any && after.is_empty() {
            return OnBase::Unknown;
        }
        let may_be_unlisted = self.changed.iter().flat_map(|run| &run.tests.unlisted).any(|more| more.may_have(name));
        let is_named_if_run = !name.contains(['%', '$', '{']) && cases.names_every_pass && !may_be_unlisted;
        let failure = before.iter().find_map(|verdict| match verdict {
            CaseResult::Failed { kind, .. } => Some(*kind),
            _ => None,
        });
        let was_whole = |run: &Run| run.passed() || (run.tests.failed > 0 && run.is_explained_by_its_tests());
        match failure {
            _ if after.iter().all(|verdict| **verdict == CaseResult::Skipped)
                && (is_named_if_run || !after.is_empty()) =>
            {
                OnBase::NeverRuns
            }
            Some(kind) if is_about_loading(kind) => OnBase::DoesNotLoad,
            Some(_) => OnBase::Fails,
            None if before.contains(&&CaseResult::Passed) => OnBase::Passes,
            None if cases
                .hung
                .as_ref()
                .is_some_and(|hung| after.is_empty() || !hung.verdicts(path, name).is_empty()) =>
            {
                OnBase::TimesOut
            }
            None if self.newly_red().flat_map(|run| &run.tests.problems).any(|one| keeps_from_loading(one, path)) => {
                OnBase::DoesNotLoad
            }
            None if before.is_empty()
                && after.is_empty()
                && cases.has_more_tests
                && self.is_complete()
                && self.crossed.iter().all(was_whole) =>
            {
                OnBase::Passes
            }
            None => OnBase::Unknown,
        }
    }

    fn of_whole_gate(&self) -> OnBase {
        match self.newly_red().next() {
            Some(run) => OnBase::of_command(Some(run)),
            None if self.is_complete() && self.crossed.iter().all(Run::passed) => OnBase::Passes,
            None => OnBase::Unknown,
        }
    }

    fn is_complete(&self) -> bool {
        self.crossed.len() == self.changed.len()
    }

    /// A command that was red on the base anyway says nothing by being red.
    fn newly_red(&self) -> impl Iterator<Item = &Run> {
        let was_green = |run: &&Run| self.base.iter().any(|base| base.is_same_command(run) && base.passed());
        let had_no_test = |run: &&Run| self.base.iter().any(|base| base.is_same_command(run) && base.ran_no_test());
        self.crossed.iter().filter(move |run| !run.passed() && (was_green(run) || had_no_test(run)))
    }
}

/// In a compiled language all tests of a build fall together. Elsewhere the problem must be in the test's own file.
fn keeps_from_loading(problem: &Problem, path: &str) -> bool {
    let (stem, extension) = path.rsplit('/').next().and_then(|name| name.rsplit_once('.')).unwrap_or_default();
    let is_its_own = problem.place.as_ref().is_none_or(|place| place.contains(stem));
    is_about_loading(problem.kind) && (is_its_own || matches!(extension, "rs" | "go" | "java" | "kt"))
}

fn is_about_loading(kind: Kind) -> bool {
    matches!(kind, Kind::Syntax | Kind::Compile | Kind::Type)
}
