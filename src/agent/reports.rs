//! Reads the reports that agents give, within limits, and gives their schemas.

mod forms;
mod tasks;

use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::Value;

use self::forms::{
    Assessment, Checker, Dispute, Exemption, Finding, Implementer, Judge, Lines, Pick, Planner, Pm, Reply, Reviewer,
    Ruling, Severity, Status, Test, Verdict,
};
use crate::build::{self, Job, Report, Role};
use crate::insight::{Insight, PER_REPORT};

const MAX_BYTES: usize = 512 * 1024;
const MAX_ITEMS: usize = 200;
/// Of all the paths and commands under `tests`, which go into the pull request.
const MAX_TESTS_BYTES: usize = 16 * 1024;

pub fn schema(job: &Job) -> Value {
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let generator = settings.into_generator();
    match job.role() {
        Role::Pm if *job == Job::Choose => generator.into_root_schema_for::<Pick>(),
        Role::Pm => generator.into_root_schema_for::<Pm>(),
        Role::Checker | Role::Steward => generator.into_root_schema_for::<Checker>(),
        Role::TestWriter | Role::Implementer => generator.into_root_schema_for::<Implementer>(),
        Role::Reviewer => generator.into_root_schema_for::<Reviewer>(),
        Role::Planner | Role::Redefiner | Role::Optimizer | Role::Improver => {
            generator.into_root_schema_for::<Planner>()
        }
        Role::Judge => generator.into_root_schema_for::<Judge>(),
    }
    .to_value()
}

/// `clean` is applied to every string, before anything is stored or shown.
pub fn read(job: &Job, mut report: Value, clean: &impl Fn(&str) -> String) -> Result<Report, String> {
    if report.to_string().len() > MAX_BYTES {
        return Err(format!("the report is larger than {} KiB", MAX_BYTES / 1024));
    }
    if !report.is_object() {
        return Err("the report is not a JSON object".into());
    }
    tidy(&mut report, clean);
    match job.role() {
        Role::Pm if *job == Job::Choose => {
            typed(report).map(|Pick { pick, reason }| Report::Choice(build::Choice { item: pick, reason }))
        }
        Role::Pm => typed::<Pm>(report)?.try_into().map(Report::Shaping),
        Role::Checker | Role::Steward => match typed(report)
            .map(|Checker { agreed, problems }| (agreed, lines(problems)))?
        {
            (true, _) => Ok(Report::Consent(build::Consent::Agreed)),
            (false, problems) if problems.is_empty() => Err("`agreed: false` needs at least one of `problems`".into()),
            (false, problems) => Ok(Report::Consent(build::Consent::Refused(few("problems", problems)?.collect()))),
        },
        Role::TestWriter | Role::Implementer => {
            typed::<Implementer>(report)?.try_into().map(Box::new).map(Report::Delivery)
        }
        Role::Reviewer => typed::<Reviewer>(report)?.try_into().map(Report::Verdict),
        Role::Planner | Role::Redefiner | Role::Optimizer | Role::Improver => typed::<Planner>(report)?.try_into(),
        Role::Judge => {
            let Judge { ruling, reason } = typed(report)?;
            Ok(Report::Ruling(build::Ruling { upheld: ruling == Ruling::Upheld, is_by_person: false, reason }))
        }
    }
}

/// A null is an absent key: providers with strict schemas cannot leave one out.
fn tidy(value: &mut Value, clean: &impl Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = clean(text),
        Value::Array(items) => items.iter_mut().for_each(|item| tidy(item, clean)),
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(|field| tidy(field, clean));
        }
        _ => {}
    }
}

fn typed<T: DeserializeOwned>(report: Value) -> Result<T, String> {
    serde_path_to_error::deserialize(report).map_err(|error| format!("the report does not fit its schema: {error}"))
}

fn few<T>(name: &str, items: Vec<T>) -> Result<std::vec::IntoIter<T>, String> {
    if items.len() > MAX_ITEMS {
        Err(format!("the report has more than {MAX_ITEMS} {name}"))
    } else {
        Ok(items.into_iter())
    }
}

fn said(text: &str) -> bool {
    !text.trim().is_empty()
}

fn lines(lines: Option<Lines>) -> Vec<String> {
    let all = match lines {
        None => Vec::new(),
        Some(Lines::One(line)) => vec![line],
        Some(Lines::Many(lines)) => lines,
    };
    all.into_iter().filter(|text| said(text)).collect()
}

impl TryFrom<Pm> for build::Shaping {
    type Error = String;

    fn try_from(report: Pm) -> Result<Self, String> {
        Ok(Self {
            criteria: few("criteria", report.criteria)?.collect(),
            questions: few("questions", report.questions)?.filter(|text| said(text)).collect(),
            is_too_large: report.too_large,
        })
    }
}

impl TryFrom<Implementer> for build::Delivery {
    type Error = String;

    fn try_from(report: Implementer) -> Result<Self, String> {
        let dispute =
            |one: Dispute| Some(build::Dispute { finding: one.finding.parse().ok()?, evidence: one.evidence });
        let reply = |one: Reply| Some((one.thread.trim().trim_start_matches(['T', 't']).parse().ok()?, one.reply));
        let insight = |one: forms::Insight| Insight::new(&one.content, &lines(one.steps), &lines(one.tags));
        let concerns = few("commits", report.commits)?.filter(|commit| said(&commit.message));
        Ok(Self {
            status: match report.status {
                Status::Delivered => build::DeliveryStatus::Delivered,
                Status::Partial => build::DeliveryStatus::Partial { remaining: lines(report.remaining).join("\n") },
                Status::Blocked => build::DeliveryStatus::Blocked,
            },
            summary: report.summary.trim().into(),
            note: report.note.trim().into(),
            concerns: concerns.map(|commit| build::Concern { message: commit.message, paths: commit.paths }).collect(),
            disputes: few("disputes", report.disputes)?.filter_map(dispute).collect(),
            replies: few("replies", report.replies)?.filter(|one| said(&one.reply)).filter_map(reply).collect(),
            coverage: coverage(report.tests, report.exempt)?,
            step_proves: lines(report.step_proves).iter().filter_map(|id| id.parse().ok()).collect(),
            insights: report.insights.into_iter().filter_map(insight).take(PER_REPORT).collect(),
        })
    }
}

fn coverage(tests: Vec<Test>, exempt: Vec<Exemption>) -> Result<build::Coverage, String> {
    if tests.iter().map(|test| test.path.len() + test.command.len()).sum::<usize>() > MAX_TESTS_BYTES {
        return Err(format!("the paths and commands under `tests` come to more than {} KiB", MAX_TESTS_BYTES / 1024));
    }
    let test = |one: Test| {
        Some(build::CriterionTest {
            criterion: one.criterion.parse().ok()?,
            path: one.path.trim().trim_start_matches("./").into(),
            command: shell_command(one.command)?,
        })
    };
    let exemption = |one: Exemption| {
        Some(build::Exemption {
            criterion: one.criterion.parse().ok()?,
            reason: Some(one.reason).filter(|text| said(text))?,
        })
    };
    Ok(build::Coverage {
        tests: few("tests", tests)?.filter_map(test).collect(),
        exempt: few("exemptions", exempt)?.filter_map(exemption).collect(),
        ..build::Coverage::default()
    })
}

/// `None` for what no shell could be given.
fn shell_command(text: String) -> Option<String> {
    (said(&text) && !text.contains('\0') && text.len() <= MAX_TESTS_BYTES).then(|| text.trim().into())
}

impl TryFrom<Reviewer> for build::Verdict {
    type Error = String;

    fn try_from(report: Reviewer) -> Result<Self, String> {
        let assessment = |one: Assessment| {
            Some(build::Assessment { id: one.id.parse().ok()?, met: one.met, evidence: one.evidence })
        };
        let claim = |finding: Finding| build::Claim {
            restates: finding.id.and_then(|id| id.parse().ok()),
            severity: match finding.severity {
                Severity::Blocking => build::Severity::Blocking,
                Severity::Minor => build::Severity::Minor,
            },
            path: finding.path.trim().trim_start_matches("./").into(),
            line: finding.line,
            problem: finding.problem,
            evidence: finding.evidence.filter(|text| said(text)),
            repro: finding.repro.and_then(shell_command),
            side: None,
        };
        Ok(Self {
            approve: report.verdict == Verdict::Approve,
            criteria: report.criteria.into_iter().filter_map(assessment).collect(),
            tasks: report.tasks.into_iter().map(Into::into).collect(),
            findings: few("findings", report.findings)?.map(claim).collect(),
            exercised: lines(report.exercised),
            tests_adequate: report.tests_adequate,
        })
    }
}
