//! The records about one tree, and what they come to in words.

use agent_build_core::{Coverage, Criterion, CriterionId, CriterionTest, Proof};

use super::mutation::{BUILT_IN, Completeness, MutationRecord, ToolRun};
use super::note::Note;
use super::{BaseDefinition, JourneyRun, OnBase, Records, StepResult, TestAudit};
use crate::gate::{Gate, GateRecord};

const HELD: &str = " The implementer says that this criterion held already. Your approval confirms that, so call it unmet \
                    if the request wants something new there.";

#[derive(Clone, Copy)]
pub struct ProofRecords<'a> {
    pub criteria: &'a [Criterion],
    pub coverage: &'a Coverage,
    pub known_failures: &'a [String],
    pub baseline: Option<&'a GateRecord>,
    pub gate: &'a GateRecord,
    pub journey: Option<&'a JourneyRun>,
    /// `None` when mutation is switched off.
    pub mutation: Option<&'a MutationRecord>,
    pub test_audit: &'a TestAudit,
}

impl<'a> ProofRecords<'a> {
    pub fn new(
        proof: &'a Proof,
        criteria: &'a [Criterion],
        gate: &'a Gate,
        baseline: Option<&'a GateRecord>,
        records: &'a Records,
    ) -> Option<Self> {
        Some(Self {
            criteria,
            coverage: &proof.green.coverage,
            known_failures: &gate.known_failures,
            baseline,
            gate: records.gate(proof.green.gate.record)?,
            journey: proof.green.journey.as_ref().and_then(|journey| records.journey_run(journey.record)),
            mutation: proof.mutation.as_ref().and_then(|mutation| records.mutation(mutation.record)),
            test_audit: records.test_audit(proof.test_audit.record)?,
        })
    }

    pub fn on_base(&self, command: &str) -> OnBase {
        let tried = self.test_audit.commands.iter().find(|tried| tried.command == command);
        tried.map_or(OnBase::Unknown, |tried| tried.on_base)
    }

    /// Whether the test's mark counts: it guards what held already, in a change that is proved by another criterion.
    pub fn has_held(&self, test: &CriterionTest) -> bool {
        let guards = self.test_audit.commands.iter().any(|tried| tried.command == test.command && tried.guards);
        let is_red = |other: &CriterionTest| other.criterion != test.criterion && self.on_base(&other.command).is_red();
        let is_by_step = |other: &Criterion| other.id != test.criterion && self.steps_for(other.id).next().is_some();
        test.holds_already && guards && (self.coverage.tests.iter().any(is_red) || self.criteria.iter().any(is_by_step))
    }

    /// All that was found, good or bad, test by test.
    pub fn facts(&self) -> Vec<Note> {
        let named = self.coverage.tests.iter().map(|test| {
            let mark = if self.has_held(test) { HELD } else { "" };
            let words = format!(
                "{}: {{}} passes; without the change it {}.{mark}",
                test.criterion,
                self.on_base(&test.command)
            );
            Note::new(words, [&test.command])
        });
        let exempt = self.coverage.exempt.iter().map(|exemption| {
            Note::new(format!("{} is held to need no test: {{}}", exemption.criterion), [&exemption.reason])
        });
        let tests = self.test_summary().into_iter().chain(named).chain(exempt).chain(self.each_test());
        let tests = tests.chain(self.other_edits());
        let labelled = |note: Note| note.headed("Mutation");
        let steps = self.criteria.iter().flat_map(|one| {
            let words = format!("{}: the journey's step {{}} passes; before its task it failed.", one.id);
            self.steps_for(one.id).map(move |step| Note::new(words.clone(), [step]))
        });
        let journey = self.journey_summary().map(|note| note.headed("The journey"));
        tests.chain(journey).chain(steps).chain(self.mutation_summary().into_iter().map(labelled)).collect()
    }

    pub fn each_test(&self) -> impl Iterator<Item = Note> {
        self.test_audit.tests.iter().map(|test| {
            let result = match test.on_base {
                OnBase::NeverRuns => test.on_base.to_string(),
                on_base => format!("{on_base} without the change"),
            };
            match &test.name {
                Some(name) => Note::new(format!("{{}} in {{}} {result}."), [name, &test.path]),
                None => Note::new(format!("With {{}} as changed, the gate {result}."), [&test.path]),
            }
        })
    }

    pub fn test_summary(&self) -> Vec<Note> {
        let skipped: u64 = self.gate.runs.iter().map(|run| u64::from(run.tests.skipped)).sum();
        let mut ran: String = match (self.gate.tests_run(), self.baseline.and_then(GateRecord::tests_run)) {
            (None, _) if self.mutation.is_some_and(|it| it.runs.iter().any(|run| run.caught > 0)) => {
                "No test results were recognised in the gate's output, so they are not counted.".into()
            }
            (None, _) => "No test results were recognised in the gate's output, so it may have run no test.".into(),
            (Some(0), _) => "The gate ran no test.".into(),
            (Some(now), Some(before)) => {
                format!("The gate ran {}, against {before} on the base.", counted(now, "test"))
            }
            (Some(now), None) => format!("The gate ran {}.", counted(now, "test")),
        };
        if skipped > 0 {
            ran += &format!(" It skipped {skipped}.");
        }
        let tests = &self.test_audit.tests;
        let count = |wanted: fn(OnBase) -> bool| tests.iter().filter(|test| wanted(test.on_base)).count();
        let parts = [
            (count(|on_base| on_base == OnBase::Fails), "red"),
            (count(|on_base| on_base == OnBase::TimesOut), "timed out"),
            (count(|on_base| on_base == OnBase::DoesNotLoad), "only failed to load"),
            (count(|on_base| on_base == OnBase::Passes), "green"),
            (count(|on_base| matches!(on_base, OnBase::NeverRuns | OnBase::Unknown)), "not run"),
        ];
        let parts: Vec<String> =
            parts.iter().filter(|part| part.0 > 0).map(|(count, how)| format!("{count} {how}")).collect();
        let unit = if tests.iter().all(|test| test.name.is_some()) { "tests" } else { "test files" };
        let changed = match &parts[..] {
            [] if self.journey.is_some() => "None of its tests was added or changed.".into(),
            [] if self.runs_more_tests() => {
                "The new ones were not found in the source, so none ran on the base.".into()
            }
            [] => "No test was added or changed.".into(),
            _ => format!("New and changed {unit}, on the base's code: {}.", parts.join(", ")),
        };
        let definition = (self.test_audit.base_definition == Some(BaseDefinition::Passes))
            .then(|| "The gate as the base defines it passes too.".into());
        let minor = match self.test_audit.weakenings.iter().filter(|one| one.is_harmless()).count() {
            0 => None,
            1 => Some("1 minor edit to a test hides nothing, since the old test still passes.".into()),
            count => Some(format!("{count} minor edits to tests hide nothing, since the old tests still pass.")),
        };
        [ran, changed].into_iter().chain(minor).chain(definition).map(|words| Note::new(words, [])).collect()
    }

    /// Some tests, such as those in documentation, are seen only as they run.
    pub(super) fn runs_more_tests(&self) -> bool {
        let before = self.baseline.and_then(GateRecord::tests_run);
        before.zip(self.gate.tests_run()).is_some_and(|(before, now)| now > before)
    }

    /// The steps that were red first, pass on this tree, and are said to prove the criterion.
    pub fn steps_for(&self, id: CriterionId) -> impl Iterator<Item = &'a String> + use<'a> {
        let (journey, claims) = (self.journey, self.coverage.by_steps.iter());
        let claimed = claims.filter(move |(criterion, _)| *criterion == id).map(|(_, step)| step);
        claimed.filter(move |step| journey.is_some_and(|journey_run| journey_run.result_of(step).is_some()))
    }

    pub fn journey_summary(&self) -> Option<Note> {
        let JourneyRun { run, steps, .. } = self.journey?;
        let is_unnamed = steps.iter().any(|step| step.result == StepResult::Unnamed);
        let tests = match run.tests.passed {
            0 => "Its output names no test, so that rests on its exit code.".into(),
            _ if is_unnamed => "Its output does not name the steps, so they rest on its exit code.".into(),
            passed => format!("It ran {}.", counted(passed.into(), "test")),
        };
        Some(Note::new(format!("{{}} passes on this tree, run live. {tests}"), [&run.command]))
    }

    pub fn mutation_summary(&self) -> Vec<Note> {
        match self.mutation.map(|mutation| &mutation.runs[..]) {
            None => vec![Note::new("Not run: `mutation` is off.", [])],
            Some([]) => vec![Note::new("Not run: no line of code that runs was added or changed.", [])],
            Some(runs) => runs.iter().map(tool_summary).collect(),
        }
    }
}

pub fn tool_summary(run: &ToolRun) -> Note {
    let tried = u64::from(run.caught) + u64::from(run.survived);
    let score = format!("the tests caught {} of {}", run.caught, counted(tried, "mutant"));
    let tool = if run.tool == BUILT_IN { "It" } else { "{}" };
    let words = match &run.extent {
        Completeness::Missing { install } => return Note::new(format!("Not run. {install}"), []),
        Completeness::Failed { .. } if tried > 0 => format!("{tool} failed for some files; on the others {score}."),
        Completeness::Failed { .. } => format!("{tool} failed, so nothing is known."),
        Completeness::CutShort { untried: Some(left) } if run.tool == BUILT_IN => {
            format!("On the changed lines, {score}. There was no time for {left} more.")
        }
        Completeness::CutShort { untried: Some(left) } => {
            format!("{tool} was cut short with {left} to go; until then {score}.")
        }
        Completeness::CutShort { untried: None } => format!("{tool} was cut short; until then {score}."),
        Completeness::Whole if tried == 0 => {
            format!("{tool} found nothing to mutate in the changed lines, so nothing is known.")
        }
        Completeness::Whole if run.tool == BUILT_IN => format!("On the changed lines, {score}."),
        Completeness::Whole => format!("With {{}} on the changed lines, {score}."),
    };
    if run.tool == BUILT_IN { Note::new(words, []) } else { Note::new(words, [&run.tool]) }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
