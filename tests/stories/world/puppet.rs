//! A `command` agent whose strings the test holds. Inside the real sandbox it sends its request to
//! this server, through the real proxy, and runs the shell script that it gets back.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::routing::post;
use serde_json::{Value, json};
use tokio::sync::watch;

/// Not 127.0.0.1, which inside a sandbox is the sandbox itself.
const HOST: &str = "127.0.0.2";

pub const GOOD_EDIT: &str = r#"printf '#!/bin/sh\necho "Hello${1:+, $1}"\n' > greet.sh"#;

/// One request to the agent.
#[derive(Debug, Clone)]
pub struct Asked {
    pub role: String,
    pub round: u64,
    pub prompt: String,
    pub session: Option<String>,
    pub schema: Value,
    /// How many turns of this role came before.
    pub nth: usize,
    /// What the turn's shell commands printed.
    pub printed: String,
}

/// One turn: shell commands in the work tree, then the last line.
#[derive(Clone, Default)]
pub struct Act {
    shell: String,
    last_line: Value,
    pause: Option<Pause>,
    /// Its report's `criteria` are made from those in the prompt.
    confirms_all: bool,
}

/// Holds a turn after its commands, before its report.
#[derive(Clone)]
pub struct Pause {
    reached: watch::Sender<bool>,
    released: watch::Sender<bool>,
}

type Script = Arc<dyn Fn(&Asked) -> Act + Send + Sync>;

#[derive(Default)]
struct Stage {
    scripts: HashMap<String, Script>,
    turns: Vec<(Asked, Option<Pause>)>,
}

type Shared = Arc<Mutex<Stage>>;

pub struct Puppet {
    address: String,
    stage: Shared,
}

impl Puppet {
    pub async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind((HOST, 0)).await.unwrap();
        let puppet = Self { address: listener.local_addr().unwrap().to_string(), stage: Shared::default() };
        let routes = Router::new().route("/turn", post(turn)).route("/printed/{index}", post(printed));
        let routes = routes.layer(DefaultBodyLimit::disable()).with_state(puppet.stage.clone());
        tokio::spawn(async { axum::serve(listener, routes).await });
        puppet.on("implementer", |asked| delivers(&format!("{GOOD_EDIT}; echo '# round {}' >> greet.sh", asked.round)));
        puppet.script("reviewer", [approves()]);
        puppet
    }

    pub fn address(&self) -> &str {
        &self.address
    }

    pub fn settings(&self) -> Value {
        json!({"kind": "command", "command": ["bash", "-c", include_str!("puppet.sh"), "puppet", self.address]})
    }

    pub fn on(&self, role: &str, act: impl Fn(&Asked) -> Act + Send + Sync + 'static) -> &Self {
        self.stage.lock().unwrap().scripts.insert(role.into(), Arc::new(act));
        self
    }

    /// The role's next turns, in order. The last one repeats.
    pub fn script(&self, role: &str, acts: impl IntoIterator<Item = Act>) -> &Self {
        let (acts, before): (Vec<Act>, _) = (acts.into_iter().collect(), self.turns(role).len());
        self.on(role, move |asked| acts[(asked.nth - before).min(acts.len() - 1)].clone())
    }

    pub fn turns(&self, role: &str) -> Vec<Asked> {
        let stage = self.stage.lock().unwrap();
        stage.turns.iter().map(|(asked, _)| asked.clone()).filter(|asked| asked.role == role).collect()
    }

    pub fn all_turns(&self) -> Vec<Asked> {
        self.stage.lock().unwrap().turns.iter().map(|(asked, _)| asked.clone()).collect()
    }

    /// The role of every turn so far.
    pub fn order(&self) -> Vec<String> {
        self.stage.lock().unwrap().turns.iter().map(|(asked, _)| asked.role.clone()).collect()
    }
}

async fn turn(State(stage): State<Shared>, body: Bytes) -> String {
    let request: Value = serde_json::from_slice(&body).unwrap();
    let text = |key: &str| request[key].as_str().map(String::from);
    let (role, mut stage) = (text("role").unwrap(), stage.lock().unwrap());
    let asked = Asked {
        nth: stage.turns.iter().filter(|(asked, _)| asked.role == role).count(),
        round: request["round"].as_u64().unwrap(),
        prompt: text("prompt").unwrap(),
        session: text("session"),
        schema: request["schema"].clone(),
        printed: String::new(),
        role,
    };
    let mut act = stage
        .scripts
        .get(&asked.role)
        .map_or_else(|| says_nothing().after("echo unscripted role"), |script| script(&asked));
    if act.confirms_all {
        act = act.with("criteria", confirmations(&asked.prompt));
    }
    let index = stage.turns.len();
    stage.turns.push((asked, act.pause));
    let quoted = |text: &str| shlex::try_quote(text).unwrap().into_owned();
    let ending =
        if act.last_line.is_null() { "exit 1".into() } else { format!("echo {}", quoted(&act.last_line.to_string())) };
    let printed = format!("/tmp/printed-{}", fastrand::u64(..));
    format!("bash -c {} > {printed} 2>&1 < /dev/null; post /printed/{index} < {printed}; {ending}", quoted(&act.shell))
}

fn confirmations(prompt: &str) -> Value {
    let section = regex::Regex::new(r"\n## Acceptance criteria\n\n`{3,}\n((?:AC\d+: .*\n)+)").unwrap();
    let list = section.captures(prompt).map_or("", |found| found.get(1).unwrap().as_str());
    let confirm = |line: &str| {
        let id = line.split(':').next().unwrap();
        let evidence =
            if id == "AC1" { "`sh greet.sh Ada` printed `Hello, Ada`." } else { "`sh greet.sh` printed `Hello`." };
        json!({"id": id, "met": true, "evidence": evidence})
    };
    list.lines().map(confirm).collect()
}

async fn printed(State(stage): State<Shared>, Path(index): Path<usize>, body: Bytes) {
    let pause = {
        let (asked, pause) = &mut stage.lock().unwrap().turns[index];
        asked.printed = String::from_utf8_lossy(&body).into();
        pause.clone()
    };
    if let Some(pause) = pause {
        pause.reached.send_replace(true);
        pause.released.subscribe().wait_for(|released| *released).await.unwrap();
    }
}

impl Act {
    /// Runs these commands before it reports.
    pub fn after(mut self, shell: &str) -> Self {
        self.shell += &format!("\n{shell}");
        self
    }

    /// Sets a key of the report.
    pub fn with(mut self, key: &str, value: Value) -> Self {
        self.last_line["report"][key] = value;
        self.confirms_all &= key != "criteria";
        self
    }

    pub fn in_session(mut self, name: &str) -> Self {
        self.last_line["session"] = json!(name);
        self
    }

    pub fn costing(mut self, usd: f64) -> Self {
        self.last_line["cost_usd"] = json!(usd);
        self
    }

    pub fn paused(self, pause: &Pause) -> Self {
        Self { pause: Some(pause.clone()), ..self }
    }
}

impl Pause {
    pub fn new() -> Self {
        Self { reached: watch::Sender::new(false), released: watch::Sender::new(false) }
    }

    pub async fn reached(&self) {
        super::eventually("the agent to reach its pause", || self.reached.borrow().then_some(())).await;
    }

    pub fn release(&self) {
        self.released.send_replace(true);
    }
}

pub fn reports(report: Value) -> Act {
    Act { last_line: json!({"report": report, "session": "the-session"}), ..Act::default() }
}

/// Exits 1 without a report.
pub fn says_nothing() -> Act {
    Act::default()
}

pub fn delivers(shell: &str) -> Act {
    reports(json!({"status": "delivered", "summary": "The greeting takes a name."})).after(shell)
}

/// Approves, and confirms each criterion that it is asked about.
pub fn approves() -> Act {
    let report = json!({"verdict": "approve", "exercised": ["Ran greet.sh with and without a name"]});
    Act { confirms_all: true, ..reports(report) }
}

/// Requests changes, with one blocking finding in greet.sh for each problem.
pub fn objects(problems: &[&str]) -> Act {
    let finding =
        |problem| json!({"severity": "blocking", "path": "greet.sh", "problem": problem, "evidence": "I ran it."});
    approves().with("verdict", json!("request_changes")).with("findings", problems.iter().map(finding).collect())
}
