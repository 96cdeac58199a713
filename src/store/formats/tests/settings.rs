//! The parts of a repository's settings that a base and a receipt hold.

use std::any::type_name;
use std::sync::LazyLock;

use agent_build_analysis::config::{GateEntry, Journey, RepoConfig, Service};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

pub struct Part {
    pub name: &'static str,
    pub type_name: &'static str,
    pub schema: Value,
    /// Between them they set each key, and use each word that a key takes.
    pub samples: Vec<Value>,
}

pub static PARTS: LazyLock<[Part; 4]> = LazyLock::new(|| {
    let entry = json!({
        "run": "make test", "dir": "api", "paths": ["api/**"], "timeout": "20m", "reports": ["out/*.xml"], "final": true,
        "paths_ignore": ["api/docs"],
    });
    let service = json!({"run": "redis-server", "ready": "redis-cli ping"});
    let journey = json!({
        "run": "make e2e", "step": "make step", "app": [service], "dir": "web", "paths": ["e2e"], "timeout": "90",
        "reports": ["e2e.xml"],
    });
    let prompts = json!({
        "pm": "a", "test_writer": "b", "checker": "c", "implementer": "d", "reviewer": "e", "judge": "f",
        "planner": "g", "steward": "h", "redefiner": "i", "optimizer": "j", "improver": "k", "setup": "l",
    });
    let configs = vec![
        json!({}),
        json!({
            "setup": ["make deps"], "setup_inputs": ["deps.txt"], "gate": [entry, "make lint"], "env": {"MODE": "test"},
            "services": [service, "memcached"], "max_rounds": 2, "scope": ["src"], "protected": ["*.lock"],
            "unprotected": ["docs"], "test_keys": ["fixtures"],
            "prompts": prompts, "known_failures": ["test_old"], "tests_first": "on",
            "mutation": {"command": "make mutants", "report": "mutants.json", "timeout": "5m"},
            "require_spec_approval": true, "base": "develop", "update": "always",
            "pull_request": {"draft": true, "labels": ["bot"], "reviewers": ["ann"], "signed": true},
            "polish": "off", "context": "reset", "max_iterations": 9, "sides": {"api": ["api"], "web": ["web"]},
            "journey": journey, "pause_on_red_base": true, "insights": true, "ignore_checks": ["license/*"],
            "tools": {"python": "3.13"}, "image": "debian:13", "extra_setup": ["make fixtures"], "setup_agent": false,
            "prove_pull_requests": true,
        }),
        json!({
            "tests_first": "auto", "polish": "on", "mutation": "off", "update": "on_request", "context": "continue",
            "pull_request": {}, "journey": "make e2e", "insights": false, "protected": [], "setup_agent": true,
            "prove_pull_requests": false,
        }),
        json!({"tests_first": "off", "mutation": "auto", "update": "conflict"}),
        json!({"mutation": {"timeout": "1m"}}),
    ];
    [
        part::<RepoConfig>("config", configs),
        part::<GateEntry>("gate_entry", vec![json!({"run": "make"}), entry]),
        part::<Service>("service", vec![json!({"run": "memcached"}), service]),
        part::<Journey>("journey", vec![json!({"run": "make e2e"}), journey]),
    ]
});

fn part<T: JsonSchema>(name: &'static str, samples: Vec<Value>) -> Part {
    let without_prose = RecursiveTransform(|schema: &mut Schema| {
        for key in ["$schema", "title", "description", "default"] {
            schema.remove(key);
        }
    });
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.with_transform(without_prose).into_generator().into_root_schema_for::<T>().to_value();
    schema.sort_all_objects();
    Part { name, type_name: type_name::<T>(), schema, samples }
}
