//! The keys of a repository's settings, with all that their list refers to.

pub use std::collections::BTreeMap;

pub use agent_build_core::{MAX_ROUNDS, Role};
use schemars::{Schema, SchemaGenerator, json_schema};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

pub use super::checks::CheckNames;
pub use super::entry::{GateEntry, Service};
pub use super::environment::{ImageName, Tools};
pub use super::feature::{Journey, Sides, journey};
pub use super::mutation::Mutation;
pub use super::pull_request::PullSettings;
pub use super::values::{Globs, List, Runnable, Switch};

/// Four runs of each task of the largest plan.
pub const MOST_ITERATIONS: u16 = 2_000;

/// Hands the list of keys to the macro `$declare`, where all of this module must be in scope. The repository's file and
/// the operator's overrides of it are both declared that way. `flatten` would accept misspelt keys and lose line numbers.
#[macro_export]
macro_rules! with_repository_keys {
    ($declare:ident) => {
        $declare! {
            /// Tools, each with its version, such as `python: "3.13"`. Any package of conda-forge may be named.
            tools: Tools,
            /// An OCI image to be the sandbox's root, or `none`.
            image: ImageName,
            /// Commands to run before agents and gates. They are detected when this is absent.
            setup: List<String>,
            /// Commands to run after the set-up.
            extra_setup: List<String>,
            /// Whether an agent may propose an environment, where rules find none that runs.
            setup_agent: bool,
            /// Has no effect, since set-up runs on every tree.
            setup_inputs: Globs,
            /// The commands that must pass. They are detected when this is absent.
            gate: List<Runnable<GateEntry>>,
            /// Variables for set-up, gates, services and agents.
            #[serde(deserialize_with = "variables")]
            #[schemars(schema_with = "variables_schema")]
            env: BTreeMap<String, String>,
            /// Programs that start afresh in each sandbox: `postgres`, `redis`, or a command.
            services: List<Runnable<Service>>,
            /// Review rounds.
            #[serde(deserialize_with = "rounds")]
            #[schemars(range(min = 1, max = MAX_ROUNDS))]
            max_rounds: u8,
            /// The only paths that may change.
            scope: Globs,
            /// Paths that may not change, in place of `.github/**`, other CI systems' files and CODEOWNERS.
            protected: Globs,
            /// Protected paths that may change all the same. The settings file may only when its own path is listed here.
            unprotected: Globs,
            /// Paths that may hold keys and tokens that are made for tests. The operator's own secrets are refused there too.
            test_keys: Globs,
            /// Text to add to a role's prompt.
            #[schemars(schema_with = "prompts_schema")]
            prompts: BTreeMap<Role, String>,
            /// Tests that may stay red. They are always disclosed.
            known_failures: List<String>,
            /// Whether tests are agreed before the code is written.
            tests_first: Switch,
            /// Mutation testing of the changed lines.
            mutation: Mutation,
            /// Whether criteria that `pm` wrote wait for a go-ahead.
            require_spec_approval: bool,
            /// The branch to build on, if not the default one.
            #[serde(deserialize_with = "branch_name")]
            base: String,
            /// When the base is merged into an open pull request.
            update: Update,
            pull_request: PullSettings,
            /// Checks of a pull request that never make it a draft or start a fix. `*` stands for any text.
            ignore_checks: CheckNames,
            /// Whether approved work is polished once.
            polish: Switch,
            /// Whether the implementer keeps its session from task to task.
            context: Context,
            /// How often a build may start a task of a plan.
            #[serde(deserialize_with = "iterations")]
            #[schemars(range(min = 1, max = MOST_ITERATIONS))]
            max_iterations: u16,
            /// The parts of the product, such as front end and back end, each with its paths. One agent owns each.
            sides: Sides,
            /// The end-to-end tests, which must pass against the running application.
            #[serde(deserialize_with = "journey")]
            journey: Runnable<Journey>,
            /// Whether only issues that are labelled as fixing the base start while it is failing.
            pause_on_red_base: bool,
            /// Whether implementers' insights are kept, and shown to later ones.
            insights: bool,
            /// Whether writers' pull requests are proved at each push.
            prove_pull_requests: bool,
        }
    };
}

/// When the base is brought into an open pull request.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Update {
    OnRequest,
    #[default]
    Conflict,
    Always,
}

impl<'de> Deserialize<'de> for Update {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match String::deserialize(deserializer)?.to_lowercase().replace('-', "_").as_str() {
            "on_request" => Ok(Self::OnRequest),
            "conflict" => Ok(Self::Conflict),
            "always" => Ok(Self::Always),
            _ => Err(D::Error::custom("expected `on_request`, `conflict` or `always`")),
        }
    }
}

/// What the implementer remembers from one task of a plan to the next.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Context {
    Continue,
    Reset,
}

impl<'de> Deserialize<'de> for Context {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match String::deserialize(deserializer)?.to_lowercase().as_str() {
            "continue" => Ok(Self::Continue),
            "reset" => Ok(Self::Reset),
            _ => Err(D::Error::custom("expected `continue` or `reset`")),
        }
    }
}

pub fn rounds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u8>, D::Error> {
    match Option::<i64>::deserialize(deserializer)?.map(u8::try_from) {
        None => Ok(None),
        Some(Ok(rounds @ 1..=MAX_ROUNDS)) => Ok(Some(rounds)),
        Some(_) => Err(D::Error::custom(format!("expected a number from 1 to {MAX_ROUNDS}"))),
    }
}

pub fn iterations<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u16>, D::Error> {
    match Option::<i64>::deserialize(deserializer)?.map(u16::try_from) {
        None => Ok(None),
        Some(Ok(iterations @ 1..=MOST_ITERATIONS)) => Ok(Some(iterations)),
        Some(_) => Err(D::Error::custom(format!("expected a number from 1 to {MOST_ITERATIONS}"))),
    }
}

pub fn branch_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let name = Option::<String>::deserialize(deserializer)?.map(|name| name.trim().to_owned());
    let is_unfit = |c: char| c.is_control() || " ~^:?*[\\".contains(c);
    let is_name = |name: &String| !(name.is_empty() || name.contains(is_unfit) || name.contains(".."));
    if name.iter().all(is_name) { Ok(name) } else { Err(D::Error::custom("expected the name of a branch")) }
}

pub fn variables<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<BTreeMap<String, String>>, D::Error> {
    let variables = Option::<BTreeMap<String, String>>::deserialize(deserializer)?;
    let unusable =
        |(name, value): &(&String, &String)| name.is_empty() || name.contains(['=', '\0']) || value.contains('\0');
    match variables.iter().flatten().find(unusable) {
        Some((name, _)) => Err(D::Error::custom(format!("`{name}` cannot be an environment variable"))),
        None => Ok(variables),
    }
}

pub fn prompts_schema(_: &mut SchemaGenerator) -> Schema {
    let roles: BTreeMap<String, Value> = Role::ALL.map(|role| (role.to_string(), json!({"type": "string"}))).into();
    json_schema!({"type": ["object", "null"], "properties": roles, "additionalProperties": false})
}

pub fn variables_schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": ["object", "null"], "additionalProperties": {"type": ["string", "number", "boolean"]}})
}
