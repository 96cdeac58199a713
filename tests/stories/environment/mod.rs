//! Repositories with no settings get their own toolchain, set-up, services and their CI's checks.

mod ci;
mod image;
mod installs;
mod java;
mod projects;
mod setup_agent;
mod toolchains;

use serde_json::json;

use crate::world::*;

const WORKFLOW: &str = ".github/workflows/ci.yml";
/// What git and our own scripts need. No compiler or interpreter is among them.
const BASIC_PROGRAMS: &str = "git bwrap bash sh env basename cat chmod cmp comm cp curl cut date dirname du expr find grep head ln ls \
                              mkdir mktemp mv readlink rm sed sleep sort stat tar tee touch tr uname xargs";

/// A repository of only these files.
async fn repository(files: &[(&str, &str)]) -> World {
    let world = World::new().await;
    world.git(&["rm", "-r", "."]);
    world.commit(files);
    world
}

/// A workflow for pull requests, with one job that has these keys.
fn job(keys: &str) -> String {
    format!("on: pull_request\njobs:\n  ci: {{runs-on: ubuntu-latest, {keys}}}\n")
}

impl World {
    /// Leaves only git, bubblewrap and the basic programs on the service's PATH.
    fn on_bare_machine(&self) -> &Self {
        std::fs::create_dir(self.path("basics")).unwrap();
        for name in BASIC_PROGRAMS.split_whitespace() {
            std::os::unix::fs::symlink(which::which(name).unwrap(), self.path("basics").join(name)).unwrap();
        }
        self.set_env("PATH", self.path("basics").to_str().unwrap())
    }

    fn offline(&self) -> &Self {
        self.set("sandbox.public_network", json!(false))
    }

    /// The folders of the tools and images that were downloaded.
    fn downloads(&self) -> Vec<std::path::PathBuf> {
        let entries = self.path("data/downloads").read_dir().into_iter().flatten();
        entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect()
    }
}
