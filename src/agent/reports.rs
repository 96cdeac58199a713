//! Reads the reports that agents give, within limits, and gives their schemas.

mod environment;
mod forms;
mod ids;
mod screening;
mod tasks;
mod verdict;
mod work_report;

use agent_build_analysis::secrets::Redactor;
use agent_build_core::{Build, Job, Report, Role, Turn};
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::Value;

use self::forms::{Checker, Implementer, Judge, Lines, Pick, Planner, Pm, Reviewer, Ruling, Setup};
use self::ids::Ids;

const MAX_BYTES: usize = 512 * 1024;
const MAX_ITEMS: usize = 200;
const MAX_COMMAND_BYTES: usize = 16 * 1024;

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
        Role::Setup => generator.into_root_schema_for::<Setup>(),
        Role::Judge => generator.into_root_schema_for::<Judge>(),
    }
    .to_value()
}

/// The error goes back to the agent, whose turn is tried once more.
pub fn read(mut report: Value, turn: &Turn, build: &Build, redactor: &Redactor) -> Result<Report, String> {
    if report.to_string().len() > MAX_BYTES {
        return Err(format!("the report is larger than {} KiB", MAX_BYTES / 1024));
    }
    if !report.is_object() {
        return Err("the report is not a JSON object".into());
    }
    screening::screen(&mut report, redactor)?;
    let (job, ids) = (&turn.job, Ids::of(turn, build));
    match job.role() {
        Role::Pm if *job == Job::Choose => {
            typed(report).map(|Pick { pick, reason }| Report::Choice(agent_build_core::Choice { item: pick, reason }))
        }
        Role::Pm => typed::<Pm>(report)?.try_into().map(Report::Shaping),
        Role::Checker | Role::Steward => match typed(report)
            .map(|Checker { agreed, problems }| (agreed, lines(problems)))?
        {
            (true, _) => Ok(Report::Consent(agent_build_core::Consent::Agreed)),
            (false, problems) if problems.is_empty() => Err("`agreed: false` needs at least one of `problems`".into()),
            (false, problems) => {
                Ok(Report::Consent(agent_build_core::Consent::Refused(few("problems", problems)?.collect())))
            }
        },
        Role::TestWriter | Role::Implementer => work_report::read(typed(report)?, &ids).map(Box::new).map(Report::Work),
        Role::Reviewer => verdict::read(typed(report)?, &ids).map(Report::Verdict),
        Role::Planner | Role::Redefiner => typed::<Planner>(report)?.try_into(),
        Role::Optimizer | Role::Improver => tasks::polish(typed(report)?, &ids),
        Role::Setup => environment::read(typed(report)?).map(Report::Environment),
        Role::Judge => {
            let Judge { ruling, reason } = typed(report)?;
            Ok(Report::Ruling(agent_build_core::Ruling {
                upheld: ruling == Ruling::Upheld,
                is_by_person: false,
                reason,
            }))
        }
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

impl TryFrom<Pm> for agent_build_core::Shaping {
    type Error = String;

    fn try_from(report: Pm) -> Result<Self, String> {
        Ok(Self {
            criteria: few("criteria", report.criteria)?.collect(),
            questions: few("questions", report.questions)?.filter(|text| said(text)).collect(),
            is_too_large: report.too_large,
        })
    }
}

/// `None` for one that is blank.
fn shell_command(what: &str, text: &str) -> Result<Option<String>, String> {
    if text.contains('\0') || text.len() > MAX_COMMAND_BYTES {
        return Err(format!("{what} must hold no NUL, and at most {} KiB", MAX_COMMAND_BYTES / 1024));
    }
    Ok(said(text).then(|| text.trim().into()))
}
