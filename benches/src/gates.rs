//! The whole gate step after a one-line change, with its clean copy, beside the command alone in a warm checkout.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;

use crate::figures::{Target, median, millis_since, report};
use crate::rig::{DELIVERS, Rig, SPEC, agent, output_of, shell};

const RUNS: usize = 7;

/// A name, the command that makes its lockfile, the file that changes, its set-up and its gate.
const PROJECTS: [[&str; 5]; 2] = [
    ["rust", "cargo generate-lockfile --quiet", "src/lib.rs", "cargo fetch", "cargo test"],
    ["node", "npm install --package-lock-only --silent", "app.js", "npm ci --no-audit --no-fund", "npm test"],
];

pub async fn measure(program: &Path) -> Result<()> {
    for [name, lock, file, setup, gate] in PROJECTS {
        let mut rig = Rig::new(program).await?;
        let settings =
            format!("mkdir .github; echo '{{setup: {setup}, gate: {gate}, mutation: off}}' > .github/agent-build.yml");
        let checkout = rig.checkout(&format!("benches/projects/{name}"), &format!("{lock}; {settings}")).await?;
        shell(&checkout, &format!("{setup}; {gate}")).await?;
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for run in 1..=RUNS {
            let edit = format!("sed -i -E 's/= 10[0-9]{{2}};/= {};/' {file}", 1000 + run);
            rig.settings["agents"]["default"] = agent(&format!("{edit}; {DELIVERS}"));
            shell(&checkout, "sync").await?;
            output_of(&mut rig.command(&["run", "--text", SPEC, "--repo", "checkout"])?).await?;
            ours.push(rig.step_millis(run, "gate").await?);
            shell(&checkout, &format!("{edit}; sync")).await?;
            let start = Instant::now();
            shell(&checkout, gate).await?;
            theirs.push(millis_since(start));
        }
        report(&format!("`{gate}`, ms"), median(&ours), Some(median(&theirs)), Target::RatioAtMost(1.3));
    }
    Ok(())
}
