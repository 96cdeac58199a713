//! Prompts, from the templates in `prompts/`. Each starts with a part that depends only on the role and the
//! repository, so that providers' caches hit.

mod flags;
mod particulars;
mod patch;
mod session;
mod surroundings;
mod tasks;

use agent_build_analysis::brief::{Base, Request};
use agent_build_analysis::gate::GateRecord;
use agent_build_analysis::gate::rules::Rules;
use agent_build_analysis::proof::Records;
use agent_build_core::{Build, Job, Role, Turn};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, context};

use self::particulars::{Particulars, red_on_base};
pub use self::patch::{Bulk, Patch};
pub use self::session::{Heard, Prompt, Sections};
use self::surroundings::Surroundings;
pub use self::surroundings::shell_timeout;
use self::tasks::Planned;
use crate::config::SandboxSettings;

const TEMPLATES: [(&str, &str); 18] = [
    ("layout", include_str!("prompts/layout.md")),
    ("parts", include_str!("prompts/parts.md")),
    ("choice", include_str!("prompts/choice.md")),
    ("pm", include_str!("prompts/pm.md")),
    ("setup", include_str!("prompts/setup.md")),
    ("builder", include_str!("prompts/builder.md")),
    ("test_writer", include_str!("prompts/test_writer.md")),
    ("checker", include_str!("prompts/checker.md")),
    ("implementer", include_str!("prompts/implementer.md")),
    ("reviewer", include_str!("prompts/reviewer.md")),
    ("judge", include_str!("prompts/judge.md")),
    ("plan", include_str!("prompts/plan.md")),
    ("feature", include_str!("prompts/feature.md")),
    ("steward", include_str!("prompts/steward.md")),
    ("planner", include_str!("prompts/planner.md")),
    ("redefiner", include_str!("prompts/redefiner.md")),
    ("optimizer", include_str!("prompts/optimizer.md")),
    ("improver", include_str!("prompts/improver.md")),
];

pub struct Material<'a> {
    pub request: &'a Request,
    pub base: &'a Base,
    pub build: &'a Build,
    pub rules: &'a Rules,
    pub sandbox: &'a SandboxSettings,
    pub turn: &'a Turn,
    pub baseline: Option<&'a GateRecord>,
    /// The records that the job refers to.
    pub records: &'a Records,
    /// The files that the task names, with their text where there is room.
    pub files: &'a [(String, Option<String>)],
    /// What earlier implementers learnt. Only for an implementer.
    pub insights: Vec<String>,
    /// The change to review.
    pub diff: Option<Patch>,
    /// The part of it that is new since the last review or agreement.
    pub news: Option<Patch>,
    pub blocked_hosts: &'a [String],
    /// A line for each file that people attached.
    pub uploads: Vec<String>,
}

pub fn render(material: &Material) -> Result<Sections, minijinja::Error> {
    let mut templates = Environment::new();
    templates
        .set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true).build()?);
    templates.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    templates.add_filter("fenced", fenced);
    templates.add_filter("ending", ending);
    templates.add_filter("word", word);
    for (name, source) in TEMPLATES {
        templates.add_template(name, source)?;
    }
    let Material { request, base, rules, turn, .. } = material;
    let role = turn.job.role();
    let roles = roles_of_session(material);
    let addition = |role: &Role| Some((role.to_string(), base.config.prompts.as_ref()?.get(role)?));
    let shared = context! {
        role => role.to_string(),
        guidelines => Serde(&base.guidelines),
        writes_tests => roles.contains(&Role::TestWriter),
        additions => Serde(roles.iter().filter_map(addition).collect::<Vec<_>>()),
        sandbox => Serde(Surroundings::new(material.sandbox, material.baseline)),
        is_set_up => material.baseline.is_some() && role != Role::Pm,
        services => Serde(&base.gate.services),
        gate_entries => Serde(&base.gate.entries),
        setup => Serde(if role == Role::Setup { Vec::new() } else { base.gate.whole_setup() }),
        known_failures => Serde(&base.gate.known_failures),
        scope => Serde(rules.scope()),
        protected => Serde(rules.protected()),
        sides => Serde(&base.config.sides),
        side => Serde(&turn.side),
        journey => Serde(base.gate.journey.as_ref().map(|journey| (journey, journey.app()))),
        contract => material.build.attempt().map(|attempt| attempt.plan.contract),
        remembers => base.config.insights != Some(false),
        insights => Serde(&material.insights),
        conventions => Serde(&base.conventions),
        uploads => Serde(&material.uploads),
        request => Serde(request),
        others_paths => Serde(material.build.branch().others_paths()),
        discussion => Serde(material.build.discussion()),
        criteria => Serde(&turn.criteria),
        plan => Serde(Planned::of(material)),
        room => material.build.attempt().map(|attempt| attempt.plan.room),
        round => turn.round,
        base_commit => base.commit.to_string(),
        retry => Serde(&turn.retry),
        red => Serde(material.baseline.map(red_on_base).unwrap_or_default()),
        inherited => Serde(material.baseline.map(|record| &record.inherited)),
        litter => Serde(material.baseline.map(|record| &record.litter.untracked)),
        diff => Serde(&material.diff),
        news => Serde(&material.news),
        blocked_hosts => Serde(material.blocked_hosts),
    };
    let own = minijinja::Value::from(Serde(Particulars::of(material)));
    let name = if turn.job == Job::Choose { "choice".into() } else { role.to_string() };
    let text = templates.get_template(&name)?.render(context! { ..own, ..shared })?;
    Ok(Sections::new(&text, turn.serial))
}

/// One session writes the tests and then the code. Its prefix describes both roles, so that a switch keeps its cache.
fn roles_of_session(Material { build, turn, .. }: &Material) -> Vec<Role> {
    let has_tasks = build.attempt().is_some_and(|attempt| !attempt.plan.items.is_empty());
    match &turn.job {
        Job::Implement { agreed: None, .. } if !has_tasks => vec![Role::Implementer],
        Job::Implement { .. } | Job::WriteTests { .. } => vec![Role::Implementer, Role::TestWriter],
        job => vec![job.role()],
    }
}

/// Others' text, in a fence that nothing in it can close.
fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end())
}

/// An id for a heading, where nothing in it may pass for our words.
fn word(id: &str) -> String {
    id.replace(|c: char| !(c.is_alphanumeric() || "#.-".contains(c)), "_")
}

/// About `bytes` of a log: a little of its start, and mostly its end.
fn ending(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.into();
    }
    let (head, tail) = (text.floor_char_boundary(bytes / 4), text.ceil_char_boundary(text.len() - bytes * 3 / 4));
    format!("{}\n[...]\n{}", &text[..head], &text[tail..])
}
