//! Runs one script in every kind of sandbox that a build starts, and collects what it prints, unredacted.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::server::Server;
use crate::world::*;

const PLACES: [&str; 5] = ["set-up", "base-gate", "implementer", "gate", "reviewer"];

pub struct Probe(Server);

impl Probe {
    /// The script finds the name of its place in `$1`.
    pub async fn plant(world: &World, script: &str) -> Self {
        Self::plant_with(world, script, json!({})).await
    }

    /// `config` holds further keys of the repository's settings.
    pub async fn plant_with(world: &World, script: &str, mut config: Value) -> Self {
        let server = Server::listed_in(world).await;
        let send = format!("bash probe.sh $1 2>&1 | curl -sS --data-binary @- {}/$1\n", server.url());
        config["setup"] = json!("sh send.sh set-up");
        config["gate"] = json!(["sh test.sh", "sh send.sh $(grep -qF '$1' greet.sh && echo gate || echo base-gate)"]);
        world.commit(&[("probe.sh", script), ("send.sh", &send)]).configure(&config.to_string());
        world.agents.script("implementer", [delivers(GOOD_EDIT).after("sh send.sh implementer")]);
        world.agents.script("reviewer", [approves().after("sh send.sh reviewer")]);
        Self(server)
    }

    /// What it printed last in one place.
    #[track_caller]
    pub fn printed(&self, place: &str) -> String {
        let visit = self.0.visits().into_iter().rfind(|visit| visit.line == format!("POST /{place}"));
        visit.unwrap_or_else(|| panic!("the probe did not run in the {place}")).body.trim_end().into()
    }

    #[track_caller]
    pub fn everywhere(&self) -> [String; 5] {
        PLACES.map(|place| self.printed(place))
    }

    #[track_caller]
    pub fn assert_everywhere(&self, expected: &str) {
        for place in PLACES {
            assert_eq!(self.printed(place), expected, "in the {place}");
        }
    }
}

/// Something that passes for a real GitHub token.
pub fn dummy_token() -> String {
    format!("ghp_{}", "qZ7mK2vRb5NwJ4hTc3Lp6".chars().cycle().take(36).collect::<String>())
}

impl World {
    /// Writes a file in this world's folder. One that starts with `#!` is executable.
    pub(super) fn plant(&self, name: &str, text: &str) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        if text.starts_with("#!") {
            std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).unwrap();
        }
        path
    }

    /// Puts folders of this world at the front of the service's PATH.
    pub(super) fn put_on_path(&self, names: &[&str]) -> &Self {
        let dirs: String = names.iter().map(|name| format!("{}:", self.path(name).display())).collect();
        self.set_env("PATH", &(dirs + &std::env::var("PATH").unwrap()))
    }

    /// Runs commands through `agent-build shell`, and returns what they print.
    pub async fn in_shell(&self, script: &str) -> String {
        let output = self.cli(&["shell", "--repo", "checkout", "bash", "-ec", script]).await;
        assert_eq!(output.code, 0, "{output:#?}");
        output.stdout.trim_end().into()
    }

    /// The prompt of the implementer's `nth` turn, counted from 0.
    #[track_caller]
    pub(super) fn implementer_prompt(&self, nth: usize) -> String {
        self.agents.turns("implementer")[nth].prompt.clone()
    }
}

pub fn names_in(dir: &Path) -> Vec<String> {
    let mut names: Vec<String> =
        dir.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}
