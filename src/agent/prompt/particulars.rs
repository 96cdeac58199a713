//! What a prompt shows of its own job.

use agent_build_analysis::gate::{GateRecord, Run};
use agent_build_analysis::proof::mutation::Survivor;
use agent_build_analysis::proof::{JourneyRun, ProofRecords, ProposalTrial, Records};
use agent_build_core::{
    Breach, Coverage, FailedCheck, Feedback, Finding, Job, Objection, Owner, RecordId, RepairReason, Stop, Trigger,
};
use serde::Serialize;

use super::Material;
use super::flags::Flags;

#[derive(Default, Serialize)]
pub struct Particulars<'a> {
    findings: Vec<&'a Finding>,
    asked: &'a [String],
    feedback: Option<&'a Feedback>,
    failures: &'a [FailedCheck],
    conflicts: &'a [String],
    unmet: &'a [String],
    breaches: &'a [Breach],
    remaining: Option<&'a String>,
    gate: Vec<Shown<'a>>,
    edited: &'a [String],
    /// How the journey failed, and the steps that are this side's.
    red_journey: Option<String>,
    owners: &'a [Owner],
    /// The journey's run on the base.
    base_journey: Option<Shown<'a>>,
    problems: &'a [String],
    survivors: Vec<&'a Survivor>,
    objection: Option<Objected<'a>>,
    agreed: Option<&'a Coverage>,
    coverage: Option<&'a Coverage>,
    red_first_check: Vec<Shown<'a>>,
    proof: Vec<String>,
    flags: Flags,
    /// Why the base cannot run, unless it has no gate.
    base_failure: Option<String>,
    trials: Vec<RefusedProposal<'a>>,
}

#[derive(Serialize)]
struct RefusedProposal<'a> {
    proposal: String,
    refusal: &'a str,
}

#[derive(Serialize)]
pub struct Shown<'a> {
    command: &'a str,
    result: String,
    passed: bool,
    output: String,
}

#[derive(Serialize)]
struct Objected<'a> {
    problems: Vec<String>,
    runs: Vec<Shown<'a>>,
}

impl<'a> Particulars<'a> {
    pub fn of(material: &Material<'a>) -> Self {
        let (records, mut own) = (material.records, Self::default());
        own.problems = material.build.attempt().map_or(&[], |attempt| attempt.plan.problems);
        let on_base = material.baseline.and_then(|baseline| baseline.journey.as_ref());
        own.base_journey = on_base.filter(|run| !(run.passed() || run.ran_no_test())).map(shown);
        match material.build.trigger() {
            Trigger::Feedback(feedback) => own.feedback = Some(feedback),
            Trigger::RedChecks { failures, .. } => own.failures = failures,
            Trigger::Request | Trigger::Update { .. } => {}
        }
        match &material.turn.job {
            Job::Choose | Job::Steward { .. } => {}
            Job::Shape { asked } => own.asked = asked,
            Job::SetUp { cause, trials } => {
                if let Stop::Environment(why) = &**cause {
                    own.base_failure = Some(format!("{}\n{}", why.problem, why.output.as_deref().unwrap_or_default()));
                }
                own.trials = trials.iter().filter_map(|record| refused(records.proposal(*record)?)).collect();
            }
            Job::Plan { findings, .. } => {
                let gates = material.build.attempt().into_iter().flat_map(|attempt| attempt.gates);
                let runs = gates.filter_map(|gate| records.gate(gate.evidence.record)).flat_map(GateRecord::failures);
                (own.findings, own.gate) = (findings.iter().collect(), runs.map(shown).collect());
            }
            Job::WriteTests { objection, .. } => own.objection = objection.as_ref().map(|one| objected(one, records)),
            Job::Agree { red_first_check, coverage, .. } => {
                let runs = records
                    .red_first_check(red_first_check.record)
                    .into_iter()
                    .flat_map(|red_first_check| &red_first_check.runs);
                own.red_first_check = runs.map(|run| Shown { output: run.output.clone(), ..shown(run) }).collect();
                own.coverage = Some(coverage);
            }
            Job::Implement { findings, repair_reason, agreed, .. } => {
                let feature = material.base.config.feature();
                let is_own = |finding: &&Finding| {
                    let side = finding.claim.side.as_ref().and_then(|side| feature.side_named(side));
                    side.is_none() || side == material.turn.side.as_ref()
                };
                (own.findings, own.agreed) = (findings.iter().filter(is_own).collect(), agreed.as_ref());
                repair_reason.iter().for_each(|repair_reason| own.show_setback(repair_reason, records));
            }
            Job::Review { proof, open, .. } => {
                let Material { base, turn, baseline, .. } = material;
                own.findings = open.iter().collect();
                if let Some(proof_records) = ProofRecords::new(proof, &turn.criteria, &base.gate, *baseline, records) {
                    let plain = |text: &str| format!("`{text}`");
                    own.gate = gate_runs(proof_records.gate);
                    own.proof = proof_records.facts().iter().map(|fact| fact.sentence(plain)).collect();
                    own.flags = Flags::sorted(&proof_records.flags());
                }
                proof.mutation.iter().for_each(|mutation| own.show_survivors(mutation.record, records));
            }
            Job::Judge { finding, unmet, .. } => (own.findings, own.unmet) = (vec![&**finding], unmet),
        }
        own
    }

    fn show_setback(&mut self, repair_reason: &'a RepairReason, records: &'a Records) {
        match repair_reason {
            RepairReason::RedGate(record) => {
                if let Some(gate) = records.gate(*record) {
                    (self.gate, self.edited) = (gate_runs(gate), &gate.edited);
                }
            }
            RepairReason::RedJourney { record, steps: owners } => {
                (self.red_journey, self.owners) = (records.journey_run(*record).map(JourneyRun::account), owners);
            }
            RepairReason::Breaches(breaches) => self.breaches = breaches,
            RepairReason::Conflicts(paths) => self.conflicts = paths,
            RepairReason::Remaining(remaining) => self.remaining = Some(remaining),
            RepairReason::Survivors(record) => self.show_survivors(*record, records),
            RepairReason::Locked(objection) => self.objection = Some(objected(objection, records)),
        }
    }

    fn show_survivors(&mut self, record: RecordId, records: &'a Records) {
        self.survivors = records.mutation(record).into_iter().flat_map(|mutation| mutation.survivors()).collect();
    }
}

fn refused(trial: &ProposalTrial) -> Option<RefusedProposal<'_>> {
    Some(RefusedProposal {
        proposal: serde_json::to_string_pretty(&trial.proposal).ok()?,
        refusal: trial.refusal.as_ref()?,
    })
}

fn objected<'a>(objection: &Objection, records: &'a Records) -> Objected<'a> {
    match objection {
        Objection::Problems(problems) => Objected { problems: problems.clone(), runs: Vec::new() },
        Objection::Breaches(breaches) => Objected {
            problems: breaches.iter().map(|breach| format!("{} {}", breach.path, breach.rule)).collect(),
            runs: Vec::new(),
        },
        Objection::RedFirstCheck(record) => {
            let red_first_check = records.red_first_check(*record);
            let unfit = || red_first_check.into_iter().flat_map(|red_first_check| &red_first_check.objections);
            let runs = red_first_check.into_iter().flat_map(|red_first_check| &red_first_check.runs);
            Objected {
                problems: unfit().map(|one| format!("`{}` {}", one.subject, one.why)).collect(),
                runs: runs.filter(|run| unfit().any(|one| one.subject == run.command)).map(shown).collect(),
            }
        }
    }
}

fn gate_runs(record: &GateRecord) -> Vec<Shown<'_>> {
    let is_failure = |run| record.failures().any(|failure| std::ptr::eq(failure, run));
    let show = |run| {
        let remark = if record.is_new_flake(run) {
            ". It passed when it was run again, but it is steady on the base, so the change made it flaky. The first run"
        } else if record.swallowed.iter().any(|hidden| std::ptr::eq(hidden, run)) {
            ", and the gate swallows that failure, which makes it red"
        } else {
            ""
        };
        Shown { passed: !is_failure(run), result: run.result() + remark, ..shown(run) }
    };
    record.all_runs().chain(&record.swallowed).map(show).collect()
}

/// The base's red runs that a change has to mend.
pub fn red_on_base(baseline: &GateRecord) -> Vec<Shown<'_>> {
    baseline.failures().filter(|run| !baseline.inherits(run)).map(shown).collect()
}

fn shown(run: &Run) -> Shown<'_> {
    Shown { command: &run.command, result: run.result(), passed: run.passed(), output: run.account() }
}
