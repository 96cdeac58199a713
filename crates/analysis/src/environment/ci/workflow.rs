//! GitHub Actions workflows: the jobs that run for a pull request on Linux.

use std::collections::BTreeMap;

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, among, file_name};
use serde_json::Value;

use super::actions::SetUp;
use super::expression::Context;
use super::script::{Scope, matters};
use super::{Ci, SkipReason, actions, budget, matrix};
use crate::config::yaml;
use crate::environment::files::{Files, is_workflow, scalar, texts_in};
use crate::environment::services::Server;
use crate::environment::stated::plain;
use crate::environment::tools::ToolRequest;
use crate::environment::versions::Version;
use crate::shell;

const COPILOT_SETUP: &str = "copilot-setup-steps";
/// A command that holds an unknown value then reads as one that needs a variable of GitHub's.
const UNKNOWN: &str = "${GITHUB_VALUE}";

static OTHER_SYSTEM: Pattern = pattern!(r"(?i)windows|macos|-arm\b");
static UNRELEASED: Pattern =
    pattern!(r"(?i)^(?:nightly|beta|canary|head|tip$|pypy|graal|jruby|truffle)|-dev$|^\d\.\d+t$");

pub fn read_all(ci: &mut Ci, files: &Files) {
    let mut reader = Reader { ci, files, of_tests: Vec::new(), of_others: Vec::new() };
    for path in files.texts.keys().filter(|path| is_workflow(path)) {
        let Some(workflow) = reader.parse(path) else { continue };
        let for_copilot = || file_name(path).starts_with(COPILOT_SETUP).then(Context::of_pull_request);
        if let Some(context) = trigger(&workflow["on"]).or_else(for_copilot) {
            reader.workflow(&workflow, &Scope::new(files, path), &context);
        }
    }
    ci.versions = [merged(&reader.of_tests), merged(&reader.of_others)].concat();
}

/// A `push` to any branch runs for a pull request's commits too. `pull_request_target` runs none of its code.
///
/// `paths` is not heeded: it saves the CI's time, and a gate that skipped its tests would pass a change unchecked.
fn trigger(on: &Value) -> Option<Context> {
    let event = |name: &str| on.get(name).or(texts_in(on).iter().any(|event| event == name).then_some(&Value::Null));
    let sees_commits = |trigger: &Value| {
        let types = texts_in(&trigger["types"]);
        types.is_empty() || types.iter().any(|kind| among(kind, "opened synchronize"))
    };
    let is_for_all = |trigger: &Value| trigger["branches"].is_null() && trigger["tags"].is_null();
    if event("pull_request").is_some_and(sees_commits) {
        return Some(Context::of_pull_request());
    }
    event("push").is_some_and(is_for_all).then(Context::of_push)
}

/// One request for each tool, which any of its versions meets. A name such as `stable` stands for all that are newer.
fn merged(all: &[SetUp]) -> Vec<ToolRequest> {
    let mut by_tool: BTreeMap<&str, Vec<&SetUp>> = BTreeMap::new();
    for one in all {
        by_tool.entry(one.tool).or_default().push(one);
    }
    let request = |(tool, set_ups): (&str, Vec<&SetUp>)| {
        let mut versions: Vec<String> = set_ups.iter().filter_map(|one| plain(tool, &one.version)).collect();
        let has_moving = versions.len() < set_ups.len();
        versions.sort_by_cached_key(|text| (Version::parse(text.trim_end_matches(".x")), text.clone()));
        versions.dedup();
        if let Some(newest) = versions.last_mut().filter(|newest| has_moving && !newest.contains(['<', '>', '^', '~']))
        {
            *newest = format!(">={}", newest.trim_end_matches(".x"));
        }
        Some(ToolRequest::new(tool, &versions.join("|"), &set_ups.first()?.source))
    };
    by_tool.into_iter().filter_map(request).collect()
}

struct Reader<'a> {
    ci: &'a mut Ci,
    files: &'a Files,
    of_tests: Vec<SetUp>,
    of_others: Vec<SetUp>,
}

impl Reader<'_> {
    fn parse(&mut self, path: &str) -> Option<Value> {
        let text = self.files.text(path);
        if !self.ci.budget.spend(text.len()) {
            Scope::new(self.files, path).skip_the_rest(self.ci);
            return None;
        }
        let problem = match yaml::parse_workflow(path, text.as_bytes()) {
            Ok(workflow) => return Some(workflow),
            Err(problem) => problem,
        };
        if text.contains("pull_request") && !text.contains("pull_request_target") {
            self.ci.broken.get_or_insert(problem);
        }
        self.ci.skip(file_name(path), path, SkipReason::Unread);
        None
    }

    fn workflow(&mut self, workflow: &Value, scope: &Scope, context: &Context) {
        for (name, job) in workflow["jobs"].as_object().into_iter().flatten() {
            let name = format!("the job {name}");
            let entries = matrix::entries(&job["strategy"]["matrix"]);
            let size = budget::COMMAND + job.to_string().len() + workflow["env"].to_string().len();
            if !self.ci.budget.spend(size.saturating_mul(entries.len().max(1))) {
                return scope.skip_the_rest(self.ci);
            }
            let contexts = entries.iter().map(|entry| {
                let mut context = context.clone();
                let known = entry.iter().map(|(key, value)| (key, value.clone()));
                known.for_each(|(key, value)| context.set("matrix", key, value));
                let system = systems(job, &context).to_lowercase();
                for name in ["Windows", "macOS"].into_iter().filter(|name| system.contains(&name.to_lowercase())) {
                    context.set("runner", "os", name.into());
                }
                (entry, context)
            });
            let enforced: Vec<_> = contexts.filter(|(_, context)| is_enforced(job, context)).collect();
            let is_ours = |(entry, context): &&(&matrix::Entry, Context)| {
                !OTHER_SYSTEM.is_match(&systems(job, context))
                    && !entry.values().any(|value| UNRELEASED.is_match(value))
            };
            let (ours, others): (Vec<_>, Vec<_>) = enforced.iter().partition(is_ours);
            let [ours, others] = [ours, others].map(|all| Vec::from_iter(all.into_iter().map(|(_, context)| context)));
            for (index, &context) in ours.iter().enumerate() {
                let scope = Scope { is_repeat: scope.is_repeat || index > 0, ..scope.clone() };
                self.job(workflow, (&name, job), scope, context.clone());
            }
            if ours.is_empty() && !others.is_empty() {
                self.ci.skip(&name, &scope.source, SkipReason::OtherPlatform);
            } else {
                self.skip_steps_of_others(job, scope, &ours, &others);
            }
        }
    }

    /// Lists the checks that only the `others` of a matrix's entries run, such as its nightly one.
    fn skip_steps_of_others(&mut self, job: &Value, scope: &Scope, ours: &[&Context], others: &[&Context]) {
        for step in job["steps"].as_array().into_iter().flatten() {
            if !ours.iter().any(|context| is_enforced(step, context))
                && let Some(context) = others.iter().find(|context| is_enforced(step, context))
                && let Some(script) = scalar(&step["run"])
            {
                scope.list_checks_in(self.ci, &context.fill_or(&script, UNKNOWN), SkipReason::OtherPlatform);
            }
        }
    }

    fn job(&mut self, workflow: &Value, (name, job): (&str, &Value), mut scope: Scope, mut context: Context) {
        if !job["environment"].is_null() {
            return scope.skip(self.ci, name, SkipReason::Deploys);
        }
        if let Some(called) = job["uses"].as_str() {
            let path = shell::relative(called);
            let is_own = self.files.has(path) && scope.depth == 0;
            match is_own.then(|| self.parse(path)).flatten() {
                Some(inner) => {
                    let context = with_inputs(&context, &inner["on"]["workflow_call"]["inputs"], &job["with"]);
                    self.workflow(&inner, &Scope { source: path.into(), depth: 1, ..scope }, &context);
                }
                None => scope.skip(self.ci, actions::name(called), SkipReason::Unrecognised),
            }
            return;
        }
        scope.depth = 0;
        for part in [workflow, job] {
            add_variables(&mut scope, &mut context, &part["env"]);
        }
        let folder = [job, workflow].into_iter().find_map(|part| part.pointer("/defaults/run/working-directory"));
        let steps = self.steps(&job["steps"], &context);
        let set_ups: Vec<SetUp> =
            steps.iter().flat_map(|(step, context)| actions::set_ups(step, context, &scope.source)).collect();
        if set_ups.iter().any(|one| UNRELEASED.is_match(&one.version)) {
            return scope.skip(self.ci, name, SkipReason::OtherPlatform);
        }
        let mut servers = self.servers(job, &scope, &context);
        if !servers.words.is_empty() {
            // An agent's own tests need these too.
            servers.env.extend(std::mem::take(&mut scope.env).into_iter().filter(|(name, _)| matters(name)));
        }
        for (step, mut context) in steps {
            let mut own = scope.clone();
            add_variables(&mut own, &mut context, &step["env"]);
            self.step(&step, folder, &mut own, &context);
            scope.absorb(&own);
            scope.installs = own.installs;
        }
        let is_only_setup = file_name(&scope.source).starts_with(COPILOT_SETUP);
        if is_only_setup {
            scope.installs.iter().for_each(|command| self.ci.install(command, false));
        }
        if scope.has_checks || is_only_setup {
            self.ci.env.extend(servers.env);
            self.ci.services.extend(servers.words.into_iter().map(|word| (word, scope.source.clone())));
        }
        if scope.has_tests { &mut self.of_tests } else { &mut self.of_others }.extend(set_ups);
    }

    /// The steps that count, with the steps of the repository's own actions in their place.
    fn steps(&mut self, steps: &Value, context: &Context) -> Vec<(Value, Context)> {
        let mut all = Vec::new();
        for step in steps.as_array().into_iter().flatten() {
            let dir = step["uses"].as_str().and_then(|action| action.strip_prefix("./"));
            let files = dir
                .into_iter()
                .flat_map(|dir| ["yml", "yaml"].map(|it| format!("{}/action.{it}", shell::relative(dir))));
            let action = files.into_iter().find(|path| self.files.texts.contains_key(path));
            match action.and_then(|path| self.parse(&path)) {
                _ if !is_enforced(step, context) => {}
                Some(action) => {
                    let context = with_inputs(context, &action["inputs"], &step["with"]);
                    let inner = action["runs"]["steps"].as_array().into_iter().flatten();
                    all.extend(
                        inner.filter(|step| is_enforced(step, &context)).map(|step| (step.clone(), context.clone())),
                    );
                }
                None => all.push((step.clone(), context.clone())),
            }
        }
        all
    }

    fn step(&mut self, step: &Value, folder: Option<&Value>, scope: &mut Scope, context: &Context) {
        let Some(script) = scalar(&step["run"]).or_else(|| actions::command(step, context)) else {
            let action = step["uses"].as_str().map(actions::name).filter(|name| actions::may_check(name));
            return action.into_iter().for_each(|name| scope.skip(self.ci, name, SkipReason::Unrecognised));
        };
        let of_action = step["with"].get("working-directory");
        let folder = step.get("working-directory").or(if step["run"].is_null() { of_action } else { folder });
        let folder = folder.and_then(scalar).map_or(Some(String::new()), |folder| context.fill(&folder));
        let is_shell = step["shell"].as_str().is_none_or(|shell| shell.starts_with("bash") || shell.starts_with("sh"));
        if !is_shell || !folder.is_some_and(|folder| scope.enter(&folder)) {
            return scope.skip(self.ci, script.lines().next().unwrap_or_default(), SkipReason::Unrecognised);
        }
        scope.run(self.ci, &context.fill_or(&script, UNKNOWN));
    }

    fn servers(&mut self, job: &Value, scope: &Scope, context: &Context) -> Servers {
        let mut servers = Servers::default();
        for service in job["services"].as_object().into_iter().flat_map(|services| services.values()) {
            let text = |value: &Value| context.fill(&scalar(value)?);
            let image = text(service.get("image").unwrap_or(service)).unwrap_or_default();
            let (name, tag) = file_name(&image).split_once(':').unwrap_or((file_name(&image), ""));
            let Some((server, _)) = Server::named(name) else {
                scope.skip(self.ci, &format!("the service {name}"), SkipReason::Unrecognised);
                continue;
            };
            let major = tag.split(['.', '-']).next().and_then(Version::parse);
            servers.words.push(major.map_or(server.name().into(), |major| format!("{}:{major}", server.name())));
            let ports = texts_in(&service["ports"]);
            let port =
                ports.first().and_then(|pair| pair.split_once(':')?.0.parse::<u16>().ok()).map(|it| it.to_string());
            let variables = match server {
                Server::Postgres => vec![
                    ("PGPORT", port),
                    ("PGUSER", text(&service["env"]["POSTGRES_USER"])),
                    ("PGDATABASE", text(&service["env"]["POSTGRES_DB"])),
                ],
                Server::Redis => vec![("REDIS_PORT", port)],
            };
            servers.env.extend(variables.into_iter().filter_map(|(name, value)| Some((name.into(), value?))));
        }
        servers
    }
}

#[derive(Default)]
struct Servers {
    words: Vec<String>,
    env: BTreeMap<String, String>,
}

/// The labels of the machines that a job runs on.
fn systems(job: &Value, context: &Context) -> String {
    Vec::from_iter(texts_in(&job["runs-on"]).into_iter().filter_map(|system| context.fill(&system))).join(" ")
}

/// Whether a job or a step may run for a pull request, and fails it by failing.
fn is_enforced(part: &Value, context: &Context) -> bool {
    let holds = |key| context.holds(&scalar(&part[key])?);
    holds("if") != Some(false) && holds("continue-on-error") != Some(true)
}

fn add_variables(scope: &mut Scope, context: &mut Context, variables: &Value) {
    for (name, value) in variables.as_object().into_iter().flatten() {
        if let Some(value) = scalar(value).and_then(|value| context.fill(&value)).filter(|value| !value.contains('\0'))
        {
            context.set("env", name, value.clone());
            scope.env.insert(name.clone(), value);
        }
    }
}

fn with_inputs(context: &Context, declared: &Value, given: &Value) -> Context {
    let mut inner = context.clone();
    for (name, input) in declared.as_object().into_iter().flatten() {
        let value = scalar(given.get(name).unwrap_or(&input["default"])).unwrap_or_default();
        context.fill(&value).into_iter().for_each(|value| inner.set("inputs", name, value));
    }
    inner
}
