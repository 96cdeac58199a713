//! What deserves a second look, from the reviewer and then from a person.

mod weakenings;

use std::collections::BTreeSet;

use agent_build_core::CriterionId;
use agent_build_core::outline::step_key;

use super::Advice::{Allow, Block, Check};
use super::mutation::{Bypass, Completeness, MutationRecord, Survivor, ToolRun};
use super::reshaping::Reshaping;
use super::untested::Untested;
use super::weakened::Weakening;
use super::{Advice, BaseDefinition, ChangedTest, Flag, Note, OldTest, OnBase, ProofRecords, TestAudit, weakened};
use crate::gate::{Excuse, Run, results};

const MAX_NAMED: usize = 10;
const IGNORED: &str = "{} fails, although its command ends as if all had passed.";
const KNOWN: &str = "{} fails, which `known_failures` allows.";

/// Why a criterion is not proved by a test.
#[derive(Clone, Copy, PartialEq)]
enum Gap {
    Unnamed,
    NoTest,
    NotRed,
    Exempt,
}

impl ProofRecords<'_> {
    /// The gravest first.
    pub fn flags(&self) -> Vec<Flag> {
        let mut flags: Vec<Flag> = self.base_definition().into_iter().collect();
        flags.extend(self.untested());
        flags.extend(self.weakenings().iter().filter_map(weakenings::Group::flag));
        flags.extend(self.test_audit.flags.iter().cloned());
        let failing = self.test_audit.checks.iter().filter(|check| !check.passes);
        let words = "{} belongs to a finished task, and does not pass on this tree.";
        flags.extend(failing.map(|check| Flag::new(Block, "task_check_red", words, [&check.command])));
        flags.extend(self.test_count());
        flags.extend(self.unrun_tests());
        flags.extend(self.untested_change());
        flags.extend(self.criteria());
        flags.extend(self.mutants());
        flags.extend(self.gate.all_runs().flat_map(|run| self.excused(run)));
        flags.extend(self.journey.into_iter().flat_map(|journey_run| self.excused(&journey_run.run)));
        let flaky = self.journey.filter(|journey_run| journey_run.is_flaky);
        flags.extend(flaky.map(|_| {
            Flag::new(
                Allow,
                "flaky",
                "The journey is flaky, on the base too: it failed, then passed on a second run.",
                [],
            )
        }));
        flags.dedup();
        flags
    }

    /// The findings that no flag shows in full.
    pub fn other_edits(&self) -> Vec<Note> {
        let groups = self.weakenings();
        let unshown = groups.iter().flat_map(weakenings::Group::unshown);
        let harmless = self.test_audit.weakenings.iter().filter(|one| one.is_harmless());
        unshown.chain(harmless.map(weakenings::describe_harmless)).collect()
    }

    fn weakenings(&self) -> Vec<weakenings::Group<'_>> {
        let unrun = self.test_audit.tests.iter().filter(|test| test.on_base == OnBase::NeverRuns);
        let unrun: BTreeSet<_> = unrun.map(|test| (&test.path, test.name.as_ref())).collect();
        // A step that was seen to fail does assert, through the journey's own helpers.
        let is_red_step =
            |one: &Weakening| self.coverage.steps.iter().any(|step| step_key(step) == step_key(&one.subject));
        // A test that only must not crash was seen to fail too, and no mutant calls for more.
        let red = self.test_audit.tests.iter().filter(|test| test.on_base == OnBase::Fails);
        let red: BTreeSet<_> = red.map(|test| (&test.path, test.name.as_ref())).collect();
        let is_enough = |one: &Weakening| {
            one.detail.is_empty()
                && red.contains(&(&one.path, Some(&one.subject)))
                && self.mutation.is_some_and(MutationRecord::is_pass)
        };
        let is_moot = |one: &Weakening| match one.kind {
            weakened::Kind::AssertsNothing => {
                is_red_step(one) || is_enough(one) || unrun.contains(&(&one.path, Some(&one.subject)))
            }
            _ => one.is_harmless(),
        };
        weakenings::grouped(self.test_audit.weakenings.iter().filter(|one| !is_moot(one)))
    }

    fn base_definition(&self) -> Option<Flag> {
        let Some(BaseDefinition::Fails(run)) = &self.test_audit.base_definition else { return None };
        let words = format!("The gate as the base defines it does not pass on this change: {{}} {}.", run.exit);
        Some(Flag::new(Block, "base_gate_red", words, [&run.command]))
    }

    /// Whether the gate passes only because the change edits what it runs.
    pub fn rests_on_gate_edit(&self) -> bool {
        matches!(self.test_audit.base_definition, Some(BaseDefinition::Fails(_)))
    }

    fn untested(&self) -> Option<Flag> {
        let Untested { paths, unrun_tests, .. } = self.test_audit.untested.as_ref()?;
        let remedy = "Set `gate` to the commands that test it.";
        Some(match (unrun_tests, paths.first()?) {
            (Some(folder), _) => Flag::new(
                Check,
                "gate_misses_change",
                format!("The gate does not run the tests in {{}}, so this code is untested. {remedy}"),
                [folder],
            ),
            (None, first) => {
                let more = if paths.len() > 1 { format!(" and {} more", paths.len() - 1) } else { String::new() };
                Flag::new(
                    Check,
                    "gate_misses_change",
                    format!("No test of the gate fails with {{}}{more} broken on purpose. {remedy}"),
                    [first],
                )
            }
        })
    }

    fn test_count(&self) -> Option<Flag> {
        let in_both = |run: &&Run| self.gate.runs.iter().any(|other| other.is_same_command(run));
        let before: u64 = self.baseline.iter().flat_map(|base| &base.runs).filter(in_both).map(Run::tests_run).sum();
        let after: u64 = self.gate.runs.iter().map(Run::tests_run).sum();
        let is_loss = |one: &&Weakening| {
            matches!(one.kind, weakened::Kind::DeletedTest | weakened::Kind::SkippedTest) && !one.is_harmless()
        };
        let flagged = self.test_audit.weakenings.iter().filter(is_loss).count() as u64;
        if after + flagged < before {
            let words = format!("Fewer tests run: {after}, against {before} on the base.");
            Some(Flag::new(Block, "fewer_tests", words, []))
        } else {
            let is_empty = after == 0 && self.gate.runs.iter().any(Run::ran_no_test);
            is_empty.then(|| Flag::new(Check, "no_test_ran", "The gate ran no test.", []))
        }
    }

    fn unrun_tests(&self) -> Vec<Flag> {
        let TestAudit { tests, weakenings, .. } = self.test_audit;
        let skips = weakenings.iter().filter(|one| one.kind == weakened::Kind::SkippedTest);
        let skips: BTreeSet<_> = skips.map(|one| (&one.path, Some(&one.subject))).collect();
        let is_flagged_as_skipped = |test: &ChangedTest| skips.contains(&(&test.path, test.name.as_ref()));
        let unrun = tests.iter().filter(|test| test.on_base == OnBase::NeverRuns && !is_flagged_as_skipped(test));
        let unrun: Vec<&ChangedTest> = unrun.collect();
        unrun.chunk_by(|one, other| one.path == other.path).filter_map(not_run).collect()
    }

    fn untested_change(&self) -> Option<Flag> {
        let TestAudit { tests, commands, changes_code, untested, weakenings, .. } = self.test_audit;
        let mut results = tests.iter().map(|test| test.on_base).chain(commands.iter().map(|command| command.on_base));
        let words = match results.clone().next() {
            None if !self.runs_more_tests() => "Code changed, and no test was added or changed.",
            _ => "Code changed, and no test was seen to fail without the change.",
        };
        let has_flagged_cause = untested.as_ref().is_some_and(|untested| !untested.is_partial)
            || tests.iter().any(|test| test.on_base == OnBase::NeverRuns)
            || self.criteria.is_empty() && weakenings.iter().any(|one| one.old_test == Some(OldTest::Fails));
        let is_untested = *changes_code && self.coverage.steps.is_empty() && !results.any(OnBase::is_red);
        (is_untested && !has_flagged_cause && !self.may_be_refactoring())
            .then(|| Flag::new(Check, "untested_change", words, []))
    }

    /// No criterion and no new test says that it should behave otherwise, so no test need be red. What its tests leave
    /// open is then told line by line.
    fn may_be_refactoring(&self) -> bool {
        let has_result = |run: &ToolRun| {
            let is_told = run.lines.is_some_and(|lines| lines.unreached == 0);
            is_told && !matches!(run.extent, Completeness::Failed { .. })
        };
        match self.test_audit.reshaping.filter(|_| self.criteria.is_empty()) {
            Some(Reshaping::Layout) => true,
            Some(Reshaping::Code) => self.mutation.is_some_and(|mutation| mutation.runs.iter().any(has_result)),
            None => false,
        }
    }

    /// Criteria with the same gap share one flag.
    fn criteria(&self) -> Vec<Flag> {
        let gaps: Vec<_> = self.criteria.iter().filter_map(|one| Some((one.id, self.gap(one.id)?))).collect();
        let flag = |(gap, advice, kind, words): (Gap, Advice, &str, &str)| {
            let ids: Vec<String> = gaps.iter().filter(|one| one.1 == gap).map(|(id, _)| id.to_string()).collect();
            let named = match ids.len() {
                0 => return None,
                1..=MAX_NAMED => ids.join(", "),
                count => format!("{} and {} more", ids[..MAX_NAMED].join(", "), count - MAX_NAMED),
            };
            Some(Flag::new(advice, kind, words.replace("{}", &named), []))
        };
        let all = [
            (Gap::Unnamed, Check, "criterion_untested", "No test is named for {}."),
            (
                Gap::NoTest,
                Check,
                "criterion_untested",
                "What is named for {} does not look like one of the project's tests.",
            ),
            (Gap::NotRed, Check, "criterion_not_red", "No test of {} was seen to fail without the change."),
            (Gap::Exempt, Check, "criterion_exempt", "The implementer gives a reason in place of a test for {}."),
        ];
        all.into_iter().filter_map(flag).collect()
    }

    fn gap(&self, id: CriterionId) -> Option<Gap> {
        let tests: Vec<_> = self.coverage.tests.iter().filter(|test| test.criterion == id).collect();
        let knows_runner = self.gate.runs.iter().any(|run| run.tests.runner.is_some());
        let shows_no_test = |command: &String| {
            knows_runner && self.gate.tests.iter().any(|run| run.command == *command && run.tests.runner.is_none())
        };
        let is_doubtful = |path: &String, command| self.test_audit.not_tests.contains(path) || shows_no_test(command);
        match &tests[..] {
            _ if !self.test_audit.changes_code || self.steps_for(id).next().is_some() => None,
            [] if self.coverage.covers(id) => Some(Gap::Exempt),
            [] => Some(Gap::Unnamed),
            _ if tests.iter().all(|test| is_doubtful(&test.path, &test.command)) => Some(Gap::NoTest),
            _ if tests.iter().any(|test| self.on_base(&test.command).is_red()) => None,
            _ if tests.iter().any(|test| self.has_held(test)) => None,
            _ => Some(Gap::NotRed),
        }
    }

    fn mutants(&self) -> Vec<Flag> {
        let mut flags = Vec::new();
        for run in self.mutation.iter().flat_map(|mutation| &mutation.runs) {
            // That no test loads a file is one fact, however many of its lines have changed.
            let untested = self.test_audit.untested.as_ref().map_or(&[][..], |untested| &untested.paths);
            if let Some(first) = run.survivors.iter().find(|survivor| !untested.contains(&survivor.path)) {
                flags.push(surviving(run, first));
            }
            let words = match run.extent {
                // Every line has had a mutant, and the summary counts the rest.
                Completeness::CutShort { untried: Some(_) } if run.lines.is_some_and(|it| it.unreached == 0) => {
                    continue;
                }
                Completeness::CutShort { .. } => "Mutation was cut short, so part of the change was not tried.",
                Completeness::Failed { .. } => "Mutation failed, so the tests' strength is not known.",
                Completeness::Whole | Completeness::Missing { .. } => continue,
            };
            flags.push(Flag::new(Allow, "mutation_incomplete", words, []));
        }
        flags
    }

    fn excused(&self, run: &Run) -> Vec<Flag> {
        let flag = |advice, kind, words, case: &results::Case| Flag::new(advice, kind, words, [&case.to_string()]);
        let is_known = |case: &results::Case| self.known_failures.iter().any(|known| case.answers_to(known));
        let flaky = "{} is flaky, on the base too: it failed, then passed on a second run.";
        let second = self.gate.rerun_of(run);
        let fails_again =
            |case: &results::Case| second.is_some_and(|run| run.tests.failures().any(|again| again.name == case.name));
        let (mut flags, mut on_base) = (Vec::new(), Vec::new());
        for case in run.tests.failures() {
            match run.excuse {
                None => flags.push(flag(Allow, "ignored_failure", IGNORED, case)),
                Some(_) if is_known(case) => flags.push(flag(Allow, "known_failure", KNOWN, case)),
                Some(Excuse::Flaky) if !fails_again(case) => flags.push(flag(Allow, "flaky", flaky, case)),
                Some(_) => on_base.push(case.to_string()),
            }
        }
        if let Some((first, others)) = on_base.split_first() {
            let mut flag = Flag::new(Allow, "fails_on_base", "{} fails, as it does on the base.", [first]);
            flag.note.add_list("Also", others);
            flags.push(flag);
        }
        match run.excuse {
            Some(Excuse::Flaky) if flags.is_empty() => flags.push(Flag::new(Allow, "flaky", flaky, [&run.command])),
            Some(Excuse::Known) if !results::is_simple(&run.command) => {
                let words = "{} ends at its known failures, so any later step of it did not run.";
                flags.insert(0, Flag::new(Allow, "known_failure", words, [&run.command]));
            }
            _ => {}
        }
        flags
    }
}

/// One flag for all the survivors of `run`.
fn surviving(run: &ToolRun, first: &Survivor) -> Flag {
    let (place, others) = (format!("{}:{}", first.path, first.line), run.survived.saturating_sub(1));
    let if_others = |words: String| if others == 0 { String::new() } else { words };
    let Some(stretch) = run.bypassed.iter().find(|stretch| stretch.holds(first)) else {
        let more = if_others(format!(", and with {others} more"));
        let words = format!("The tests still pass with this wrong change at {{}}: {{}}{more}.");
        return Flag::new(Check, "surviving_mutants", words, [&place, &first.change]);
    };
    let words = match stretch.why {
        Bypass::Uncompiled => "The tests' build leaves out the code at {}.",
        Bypass::Unrun => "No test was seen to run the code at {}.",
    };
    let total = if_others(format!(" In all, {} lines are unproven.", run.survived));
    Flag::new(Check, "surviving_mutants", format!("{words}{total}"), [&place])
}

/// The tests of one file mostly go unrun for one reason.
fn not_run(of_file: &[&ChangedTest]) -> Option<Flag> {
    let path = &of_file.first()?.path;
    let names: Vec<String> = of_file.iter().map(|test| test.name.clone().unwrap_or_default()).collect();
    if let [name] = &names[..] {
        return Some(Flag::new(Block, "test_not_run", "The gate does not run the test {} in {}.", [name, path]));
    }
    let words = format!("The gate does not run {} new or changed tests in {{}}.", of_file.len());
    let mut flag = Flag::new(Block, "test_not_run", words, [path]);
    flag.note.add_list("They are", &names);
    Some(flag)
}
