//! A shop whose gate is red while a file `broken` exists, and an implementer that writes one file for each task.

pub use insta::assert_snapshot;
pub use serde_json::{Value, json};
pub use stand_ins::github::Issue;

pub use crate::world::*;

pub const PLAN: &str = ".specs/basket/tasks.json";
pub const GATE: &str = "gate: if test -e broken; then cat broken; exit 1; fi\n";

/// `settings` add to the repository's, or replace those of the same key.
pub async fn shop(settings: &str) -> World {
    let world = World::new().await;
    let is_unset = |line: &&str| !settings.lines().any(|set| set.split(':').next() == line.split(':').next());
    let defaults: String = [GATE, "mutation: off\n", "tests_first: false\n"].into_iter().filter(is_unset).collect();
    world.configure(&format!("{defaults}{settings}"));
    world.agents.on("implementer", builds).script("reviewer", [passes()]);
    world
}

/// With a plan of tasks 1 to `count` in [`PLAN`].
pub async fn shop_with_plan(settings: &str, count: usize) -> World {
    let world = shop(settings).await;
    commit_plan(&world, tasks(count));
    world
}

pub fn task(id: &str) -> Value {
    json!({"id": id, "title": format!("Add part {id}"), "do": format!("Write parts/{id}."), "verify": "", "status": "pending"})
}

/// `task`, with more keys or other values.
pub fn task_with(id: &str, keys: Value) -> Value {
    let mut task = task(id);
    task.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    task
}

pub fn tasks(count: usize) -> Vec<Value> {
    (1..=count).map(|number| task(&number.to_string())).collect()
}

pub fn plan_text(tasks: Vec<Value>) -> String {
    format!("{:#}\n", json!({"feature": "basket", "tasks": tasks}))
}

pub fn commit_plan(world: &World, tasks: Vec<Value>) {
    world.commit(&[(PLAN, &plan_text(tasks))]);
}

/// Empty for a turn that is about no one task.
pub fn task_of(asked: &Asked) -> &str {
    asked.prompt.lines().find_map(|line| line.strip_prefix("## Your task: ")).unwrap_or_default()
}

/// The task of each of the implementer's turns.
pub fn worked_on(world: &World) -> Vec<String> {
    world.agents.turns("implementer").iter().map(|asked| task_of(asked).to_owned()).collect()
}

#[track_caller]
pub fn turn_for(world: &World, id: &str) -> Asked {
    world.agents.turns("implementer").into_iter().find(|asked| task_of(asked) == id).unwrap()
}

/// The roles of all turns but the implementer's.
pub fn others(world: &World) -> Vec<String> {
    world.agents.order().into_iter().filter(|role| role != "implementer").collect()
}

/// The healthy turn.
pub fn builds(asked: &Asked) -> Act {
    let id = Some(task_of(asked).trim_start_matches('#')).filter(|id| !id.is_empty()).unwrap_or("whole");
    delivers(&format!("mkdir -p parts; echo 'turn {}' >> parts/{id}", asked.nth))
        .with("summary", json!(format!("Part {id} is in place.")))
}

pub fn breaks(asked: &Asked) -> Act {
    builds(asked).after("echo 'the total is off by one' > broken")
}

/// The implementer does `act` on the task `id`, and builds all others.
pub fn on_task(world: &World, id: &'static str, act: impl Fn(&Asked) -> Act + Send + Sync + 'static) {
    world.agents.on("implementer", move |asked| if task_of(asked) == id { act(asked) } else { builds(asked) });
}

pub fn passes() -> Act {
    reports(json!({"verdict": "approve", "exercised": ["Read every part"]}))
}

pub fn rejects(problem: &str) -> Act {
    let finding = json!({"severity": "blocking", "path": "parts/1", "problem": problem, "evidence": "I read it."});
    passes().with("verdict", json!("request_changes")).with("findings", json!([finding]))
}

pub fn proposes(tasks: impl IntoIterator<Item = Value>) -> Act {
    reports(json!({"tasks": Vec::from_iter(tasks)}))
}

/// A redefiner's task.
pub fn anew(id: &str, work: &str) -> Value {
    task_with(id, json!({"do": work, "cause": "logic"}))
}

pub async fn run_with(world: &World, args: &[&str]) -> Ran {
    let output = world.cli(&[&["run", "--repo", "checkout", "--json"], args].concat()).await;
    let json = serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("no JSON: {output:#?}"));
    Ran { output, json }
}

pub async fn run_plan(world: &World) -> Ran {
    run_with(world, &[&format!("checkout/{PLAN}")]).await
}

/// As `ID STATUS`, of a plan file or of what `run --json` gave.
pub fn states(plan: &Value) -> Vec<String> {
    let state = |task: &Value| format!("{} {}", task["id"].as_str().unwrap(), task["status"].as_str().unwrap());
    plan["tasks"].as_array().unwrap().iter().map(state).collect()
}

#[track_caller]
pub fn plan_on(world: &World, branch: &str) -> Value {
    serde_json::from_str(&world.git(&["show", &format!("{branch}:{PLAN}")])).unwrap()
}

/// The files that a local branch changes, but for the plan.
#[track_caller]
pub fn files_on(world: &World, branch: &str) -> Vec<String> {
    let listing = world.git(&["diff", "--name-only", "HEAD", branch]);
    listing.lines().filter(|path| *path != PLAN).map(String::from).collect()
}

/// The tasks that have commits in a log, oldest first. `git` runs in the checkout or on GitHub.
pub fn committed(git: impl Fn(&[&str]) -> String, branch: &str) -> Vec<String> {
    let log = git(&["log", "--reverse", "--format=%B", &format!("main..{branch}")]);
    log.lines().filter_map(|line| line.strip_prefix("Task: ")).map(String::from).collect()
}

/// [`steady`], also without the ids of commits.
pub fn steadier(text: &str) -> String {
    regex::Regex::new(r"\b[0-9a-f]{7,40}\b").unwrap().replace_all(&steady(text), "COMMIT").into()
}

pub async fn say(world: &World, issue: &Issue, words: &str) {
    world.maintainer().comments(issue, words).await;
}

/// Waits for the issue's `nth` comment of a kind, from 1.
pub async fn nth_comment(world: &World, issue: &Issue, kind: &str, nth: usize) -> String {
    eventually(&format!("{kind} {nth}"), || world.comments(issue, kind).get(nth - 1).cloned()).await
}

/// Waits for the pull request, and returns the history as it is left.
pub async fn delivered(world: &World, issue: &Issue) -> String {
    let stops = world.comments(issue, "stop").len();
    let look = || {
        assert_eq!(world.comments(issue, "stop").get(stops), None);
        world.comments(issue, "history").pop().filter(|history| history.contains("Pull request opened"))
    };
    eventually("the pull request", look).await;
    world.settled(issue).await;
    eventually("the history", look).await
}
