//! What a repository's sandboxes have beside the machine's own files, or in their place.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::environment::Variables;
use super::{Sandbox, environment, mounts};

/// In a tool's prefix, the folder that goes on PATH.
pub const PROGRAMS: &str = "programs";
const TOOLS: &str = "/run/agent-build/tools";
const USUAL_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Additions {
    /// The name and the prefix of each installed tool.
    pub tools: Vec<(String, PathBuf)>,
    pub image: Option<ImageRoot>,
    /// The names of all the tools that the gate needs, wherever they are from.
    pub needs: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ImageRoot {
    pub dir: PathBuf,
    pub env: BTreeMap<String, String>,
}

impl Additions {
    pub(super) fn needs(&self, tool: &str) -> bool {
        self.needs.iter().any(|name| name == tool)
    }
}

impl Sandbox {
    /// Where the commands see the tool that is in `prefix`.
    pub fn tool_place(&self, name: &str, prefix: &Path) -> PathBuf {
        if self.has_fixed_path() { Path::new(TOOLS).join(name) } else { prefix.into() }
    }

    /// For the commands of the repository and of agents.
    pub(super) fn variables(&self, home: &Path) -> Variables {
        let mut env = environment::untrusted(home, &self.settings.env);
        let mut system = mounts::search_path();
        if let Some(image) = &self.additions.image {
            env.retain(|name, _| environment::locations().all(|(of_machine, _)| of_machine != *name));
            // Our own stay: the image's homes for its tools are read-only here.
            for (name, value) in image.env.iter().filter(|(name, _)| !["CARGO_HOME", "GOPATH"].contains(&name.as_str()))
            {
                env.entry(name.clone()).or_insert_with(|| value.clone());
            }
            system = std::env::split_paths(image.env.get("PATH").map_or(USUAL_PATH, String::as_str)).collect();
        }
        let mut path = environment::own_programs(home);
        if self.additions.needs("ruby") {
            env.insert("GEM_HOME".into(), environment::text(&home.join(".gem")));
            path.push(home.join(".gem/bin"));
        }
        for (name, prefix) in &self.additions.tools {
            let place = self.tool_place(name, prefix);
            match name.as_str() {
                "java" => env.extend([("JAVA_HOME".into(), environment::text(&place.join("lib/jvm")))]),
                // It was built to use the channel's own compilers.
                "go" => env.extend(
                    [("GOROOT", &*environment::text(&place.join("go"))), ("CC", "cc"), ("CXX", "c++")]
                        .map(|(name, value)| (name.into(), value.into())),
                ),
                _ => {}
            }
            path.push(place.join(PROGRAMS));
        }
        env.extend([environment::path([path, system].concat())]);
        env
    }
}
