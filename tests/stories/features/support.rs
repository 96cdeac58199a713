//! A shop with two sides. Each step of its journey is a script, and task N's passes once `SIDE/N` is there.

pub use crate::plans::support::*;

pub const SIDES: &str = "sides: {api: api, web: web}\n";
pub const JOURNEY: &str = "journey: {run: sh e2e/run.sh, app: {run: touch /tmp/up, ready: test -e /tmp/up}}\n";
pub const CONTRACT: &str = "GET /basket gives the total in cents.";

const RUNNER: &str = r#"echo 'TAP version 13'; n=0; code=0
for step in e2e/steps/*.sh; do
  n=$((n + 1)); name=$(basename "$step" .sh)
  if test -e /tmp/up && sh "$step"; then echo "ok $n - $name"; else echo "not ok $n - $name"; code=1; fi
done
echo "1..$n"; exit $code
"#;

/// Tasks 1 and 3 are the API's, and 2 and 4 the web's.
pub async fn feature_shop(settings: &str, count: usize) -> World {
    let world = shop(settings).await;
    world.commit(&[("e2e/run.sh", RUNNER), ("e2e/steps/opens.sh", "true\n")]);
    let tasks = (1..=count).map(|number| placed(&number.to_string()));
    world.agents.script("planner", [proposes(tasks).with("contract", json!(CONTRACT))]).script("steward", [agrees()]);
    world.agents.on("test_writer", writes_step).script("checker", [agrees()]).on("implementer", builds_part);
    world.agents.script("reviewer", [approves()]).script("redefiner", [proposes([])]);
    world
}

pub fn side_of(id: &str) -> &'static str {
    if ["1", "3"].contains(&id) { "api" } else { "web" }
}

pub fn placed(id: &str) -> Value {
    task_with(id, json!({"side": side_of(id), "journey_step": format!("Step {id}")}))
}

/// The side that the prompt speaks to.
pub fn seated(asked: &Asked) -> &str {
    asked.prompt.lines().find_map(|line| line.strip_prefix("## Your side: ")).unwrap_or_default()
}

/// The task and the side of each of the implementer's turns. The work as a whole has no task.
pub fn turns_by_side(world: &World) -> Vec<String> {
    let told = |asked: &Asked| format!("{} {}", task_of(asked), seated(asked)).trim().to_owned();
    world.agents.turns("implementer").iter().map(told).collect()
}

/// Each side names its session after itself.
pub fn acts(asked: &Asked, shell: &str) -> Act {
    delivers(shell).in_session(&format!("session of {}", seated(asked))).with("summary", json!("It is in place."))
}

pub fn writes_step(asked: &Asked) -> Act {
    let id = task_of(asked);
    acts(asked, &format!("echo 'test -e {}/{id}' > 'e2e/steps/step {id}.sh'", side_of(id)))
}

pub fn builds_part(asked: &Asked) -> Act {
    let id = task_of(asked);
    acts(asked, &format!("mkdir -p {0}; echo made > {0}/{id}", side_of(id)))
}

pub fn agrees() -> Act {
    reports(json!({"agreed": true}))
}

pub fn refuses(problem: &str) -> Act {
    reports(json!({"agreed": false, "problems": [problem]}))
}
