//! The shop under `node --test`, and an implementer that proves its work.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use serde_json::{Value, json};

use crate::world::*;

pub const TESTS: &str = "greet.test.js";

const OLD_TESTS: &str = r#"const test = require("node:test");
const assert = require("node:assert");
const { execSync } = require("node:child_process");

const greet = (name = "") => String(execSync(`sh greet.sh ${name}`)).trim();

test("is polite", () => {
  assert.match(greet(), /^Hello/);
});
"#;

pub const BY_NAME: (&str, &str) = ("greets by name", r#"assert.equal(greet("Ada"), "Hello, Ada");"#);
pub const NO_NAME: (&str, &str) = ("needs no name", r#"assert.equal(greet(), "Hello");"#);

/// Neither criterion holds on its base. `settings` add to the repository's.
pub async fn shop(settings: &str) -> World {
    shop_with(settings, &[]).await
}

/// The same, with more tests on the base.
pub async fn shop_with(settings: &str, tests: &[(&str, &str)]) -> World {
    let world = World::new().await;
    let unset = ["gate: node --test\n", "mutation: off\n"].into_iter();
    let defaults: String = unset.filter(|line| !settings.contains(line.split(' ').next().unwrap())).collect();
    world.commit(&[
        ("greet.sh", "#!/bin/sh\necho \"Hello!\"\n"),
        (TESTS, &format!("{OLD_TESTS}{}", source(tests))),
        (".github/agent-build.yml", &format!("{defaults}{settings}")),
    ]);
    world.agents.script("implementer", [proves()]);
    world
}

fn source(tests: &[(&str, &str)]) -> String {
    tests.iter().map(|(name, body)| format!("\ntest({}, () => {{\n  {body}\n}});\n", json!(name))).collect()
}

/// Shell that adds tests, each a name and a body, to the test file.
pub fn add_tests(tests: &[(&str, &str)]) -> String {
    format!("cat >> {TESTS} <<'END'\n{}END", source(tests))
}

pub fn command_for(name: &str) -> String {
    format!("node --test --test-name-pattern='{name}'")
}

/// A report's `tests`: one name for each criterion, in order.
pub fn naming(names: &[&str]) -> Value {
    let test = |(number, name): (u8, &&str)| json!({"criterion": format!("AC{number}"), "path": TESTS, "command": command_for(name)});
    (1..).zip(names).map(test).collect()
}

/// Writes a test for each criterion, and no code.
pub fn writes_tests() -> Act {
    delivers(&add_tests(&[BY_NAME, NO_NAME])).with("tests", naming(&[BY_NAME.0, NO_NAME.0]))
}

/// The healthy case, in which nothing is flagged.
pub fn proves() -> Act {
    writes_tests().after(GOOD_EDIT)
}

/// The kind of each flag in what `run --json` gave.
pub fn flags(ran: &Value) -> Vec<&str> {
    ran["flags"].as_array().unwrap().iter().map(|flag| flag["kind"].as_str().unwrap()).collect()
}

/// The lines under a heading, up to the next heading or fold.
#[track_caller]
pub fn under<'a>(text: &'a str, heading: &str) -> &'a str {
    let (_, rest) = text.split_once(&format!("{heading}\n")).unwrap_or_else(|| panic!("no {heading:?} in:\n{text}"));
    let ends = ["\n# ", "\n## ", "\n### ", "\n<details>", "\n</details>"].map(|mark| rest.find(mark));
    rest[..ends.into_iter().flatten().min().unwrap_or(rest.len())].trim()
}

/// Counts the runs of a command across clean copies, which share no file.
pub struct Counter {
    url: String,
    count: Arc<AtomicUsize>,
}

impl Counter {
    pub async fn start(world: &World) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.2:0").await.unwrap();
        let (address, count) = (listener.local_addr().unwrap(), Arc::new(AtomicUsize::new(0)));
        let counted = count.clone();
        let routes = axum::Router::new().fallback(async move || (counted.fetch_add(1, SeqCst) + 1).to_string());
        tokio::spawn(async { axum::serve(listener, routes).await });
        world.add("sandbox.allow_hosts", json!(address.to_string()));
        Self { url: format!("http://{address}/"), count }
    }

    /// Shell that stands for the number of this run, from 1.
    pub fn next(&self) -> String {
        format!("$(curl -s {})", self.url)
    }

    pub fn count(&self) -> usize {
        self.count.load(SeqCst)
    }
}
