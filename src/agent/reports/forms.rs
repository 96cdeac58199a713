//! The reports as agents write them. The comments on fields go into the schemas.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

#[derive(Deserialize, JsonSchema)]
pub struct Pm {
    /// Testable acceptance criteria, one sentence each, without numbers.
    #[serde(default)]
    pub criteria: Vec<String>,
    /// Only what a person must answer before anything can be built.
    #[serde(default)]
    pub questions: Vec<String>,
    /// Whether the work should be split into tasks.
    #[serde(default)]
    pub too_large: bool,
}

#[derive(Deserialize, JsonSchema)]
pub struct Setup {
    /// What to install, each as `name` or `name version`.
    #[serde(default)]
    pub tools: Vec<String>,
    /// Shell commands that install the dependencies and build the project.
    #[serde(default)]
    pub setup: Vec<String>,
    /// Each is `postgres`, `redis`, or a shell command that starts a server.
    #[serde(default)]
    pub services: Vec<String>,
    /// Shell commands that run the tests.
    pub gate: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Planner {
    #[serde(default)]
    pub tasks: Vec<Task>,
    /// Only with several sides: what they promise each other, in Markdown.
    pub contract: Option<Prose>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Task {
    pub id: Id,
    #[serde(default)]
    pub title: String,
    #[serde(default, rename = "do")]
    pub work: String,
    /// What holds when it is done, in prose.
    #[serde(default)]
    pub verify: String,
    /// A shell command that passes only once it is done.
    pub check: Option<String>,
    /// Files to read.
    #[serde(default)]
    pub files: Vec<String>,
    /// Paths that must exist when it starts.
    #[serde(default)]
    pub modifies: Vec<String>,
    /// The ids of the tasks that it needs.
    #[serde(default)]
    pub after: Vec<Id>,
    /// Only where the repository has sides: the one that builds it.
    pub side: Option<String>,
    /// Only where the repository has a journey: the name of its step, or `none`.
    pub journey_step: Option<String>,
    /// Only from the redefiner: why it is needed.
    pub cause: Option<Cause>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Convention,
    Environment,
    Logic,
    #[serde(alias = "fragile test", alias = "fragile-test")]
    FragileTest,
}

/// Asked for as a string; a number is taken too.
#[derive(Clone, Deserialize)]
#[serde(untagged)]
pub enum Id {
    Text(String),
    Number(serde_json::Number),
}

impl JsonSchema for Id {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Id".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        String::json_schema(generator)
    }
}

/// One id or several. Asked for as a string; a number or a list is taken too.
#[derive(Deserialize)]
#[serde(from = "Value")]
pub struct Names(pub String);

impl From<Value> for Names {
    fn from(value: Value) -> Self {
        Self(match value {
            Value::String(text) => text,
            Value::Array(items) => items.into_iter().map(|item| Self::from(item).0).collect::<Vec<_>>().join(" "),
            other => other.to_string(),
        })
    }
}

impl JsonSchema for Names {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Names".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        String::json_schema(generator)
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Pick {
    /// The number of the item to build, unless none is ready.
    pub pick: Option<u64>,
    pub reason: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Implementer {
    pub status: Status,
    /// What changed and why, for a maintainer. When blocked: what stands in the way.
    pub summary: String,
    /// When partial: what is still to do.
    pub remaining: Option<Lines>,
    /// Only in a plan: a few sentences for whoever does the next task.
    #[serde(default)]
    pub note: String,
    #[serde(default)]
    pub commits: Vec<Commit>,
    #[serde(default)]
    pub disputes: Vec<Dispute>,
    /// The test that proves each criterion.
    #[serde(default)]
    pub tests: Vec<Test>,
    /// The criteria that no test can prove.
    #[serde(default)]
    pub exempt: Vec<Exemption>,
    /// Only when you write a step of the journey: the criteria that it proves, such as AC1.
    #[schemars(with = "Option<Lines>")]
    pub step_proves: Option<Names>,
    /// Only when you are given review threads: an answer to each.
    #[serde(default)]
    pub replies: Vec<Reply>,
    /// Only what would change a later builder's first approach to this repository.
    #[serde(default, deserialize_with = "insights")]
    pub insights: Vec<Insight>,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct Insight {
    /// A sentence or two that stand by themselves.
    pub content: String,
    /// Only for a procedure: its steps, in order.
    pub steps: Option<Lines>,
    /// A few words that a later task would be found by.
    pub tags: Option<Lines>,
}

/// Advice in the wrong form is left out, and costs no turn.
fn insights<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Insight>, D::Error> {
    let read = |item: Value| match item {
        Value::String(content) => Some(Insight { content, ..Insight::default() }),
        item => serde_json::from_value(item).ok(),
    };
    Ok(match Value::deserialize(deserializer)? {
        Value::Array(items) => items.into_iter().filter_map(read).collect(),
        item => read(item).into_iter().collect(),
    })
}

/// Asked for as a string; anything else is taken as it is written.
#[derive(Deserialize)]
pub struct Prose(pub Value);

impl JsonSchema for Prose {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Prose".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        String::json_schema(generator)
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Reply {
    /// Such as T1.
    pub thread: Names,
    /// What you changed, or why you did not.
    pub reply: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Test {
    /// Such as AC1.
    pub criterion: Names,
    /// The file that holds the test, from the repository's root.
    pub path: String,
    /// A shell command that runs this test alone.
    pub command: String,
    /// Whether the criterion held before the change, and must only keep holding.
    #[serde(default)]
    pub holds_already: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Exemption {
    /// Such as AC1.
    pub criterion: Names,
    pub reason: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Checker {
    pub agreed: bool,
    /// When not agreed: what must change.
    pub problems: Option<Lines>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Delivered,
    Partial,
    Blocked,
}

#[derive(Deserialize, JsonSchema)]
pub struct Commit {
    pub message: String,
    /// Files or directories, from the repository's root.
    #[serde(default)]
    pub paths: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Dispute {
    /// The finding's id, such as F1.
    pub finding: Names,
    #[serde(default)]
    pub evidence: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Reviewer {
    pub verdict: Verdict,
    /// An answer for every acceptance criterion, whatever the verdict.
    #[serde(default)]
    pub criteria: Vec<Assessment>,
    /// Only when you are given a plan's tasks.
    #[serde(default)]
    pub tasks: Vec<TaskAssessment>,
    #[serde(default)]
    pub findings: Vec<Finding>,
    /// What you ran or tried, and what you saw, one line each.
    pub exercised: Option<Lines>,
    /// Whether every new or changed test would catch a wrong implementation.
    pub tests_adequate: Option<bool>,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Approve,
    RequestChanges,
}

#[derive(Deserialize, JsonSchema)]
pub struct Assessment {
    /// Such as AC1.
    pub id: Names,
    pub met: bool,
    #[serde(default)]
    pub evidence: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct TaskAssessment {
    pub id: Id,
    pub state: TaskState,
    #[serde(default)]
    pub evidence: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TaskState {
    Pass,
    Partial,
    Fail,
}

#[derive(Deserialize, JsonSchema)]
pub struct Finding {
    /// Only when you restate an open finding: its id.
    pub id: Option<Names>,
    pub severity: Severity,
    #[serde(default)]
    pub path: String,
    pub line: Option<u32>,
    pub problem: String,
    pub evidence: Option<String>,
    /// A shell command that fails while the problem is there.
    pub repro: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Blocking,
    Minor,
}

#[derive(Deserialize, JsonSchema)]
pub struct Judge {
    pub ruling: Ruling,
    pub reason: String,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Ruling {
    Upheld,
    Overruled,
}

/// Asked for as a list; one string is taken too.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum Lines {
    One(String),
    Many(Vec<String>),
}

impl JsonSchema for Lines {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Lines".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        Vec::<String>::json_schema(generator)
    }
}
