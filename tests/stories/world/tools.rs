//! The programs that `tests/run` installs beside the build.

use std::path::Path;

use serde_json::json;

use super::World;

impl World {
    /// Puts uv and pnpm in the sandbox's sight, as an operator would.
    pub fn with_tools(&self) -> &Self {
        let real = |path: &Path| {
            path.canonicalize().unwrap_or_else(|_| panic!("{} is not installed. Run tests/run.", path.display()))
        };
        let packages = real(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/tools/node_modules"));
        // Checkouts that share the packages by a link share these too.
        let bin = real(&packages.join("../../../target/tools/bin"));
        for program in ["uv", "pnpm"] {
            real(&bin.join(program));
        }
        self.add("sandbox.read_only", json!(packages));
        let mut env = self.env.lock().unwrap();
        let set = env.iter().rev().find(|(name, _)| name == "PATH").map(|(_, path)| path.clone());
        let path = set.unwrap_or_else(|| std::env::var("PATH").unwrap());
        env.push(("PATH".into(), format!("{path}:{}", bin.display())));
        self
    }
}
