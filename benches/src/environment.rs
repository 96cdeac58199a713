//! What resolving an environment adds to a second build, beside one whose settings say everything and need no tool.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::figures::{Target, median, millis_since, report};
use crate::rig::{Rig, SPEC, output_of, shell};

const RUNS: usize = 7;

/// The same two commands, as a project states them: Node from the channel, and a workflow with a matrix.
const STATED: &str = r#"echo 'mutation: off' > .github/agent-build.yml; mkdir .github/workflows; echo 24 > .nvmrc
    printf 'test:\n\tsh test.sh\nlint:\n\tsh -n greet.sh\n' > Makefile
    echo 'on: pull_request
jobs:
  ci:
    runs-on: ${{ matrix.os }}
    strategy: {matrix: {os: [ubuntu-latest, macos-latest], node: [20, 22, 24]}}
    steps: [{uses: actions/checkout@v5}, {run: make lint}, {run: make test}]' > .github/workflows/ci.yml"#;
const CONFIGURED: &str =
    "echo '{mutation: off, setup: [], gate: [sh -n greet.sh, sh test.sh]}' > .github/agent-build.yml";

pub async fn measure(program: &Path) -> Result<()> {
    let (stated, configured) = (later_builds(program, STATED, 1).await?, later_builds(program, CONFIGURED, 0).await?);
    report("a later build, ms", stated, Some(configured), Target::None);
    report("added by resolving, ms", stated - configured, None, Target::AtMost(1000.0));
    Ok(())
}

/// Their median time. Only the first build may download, and that just `tools` times.
async fn later_builds(program: &Path, prepare: &str, tools: usize) -> Result<f64> {
    let rig = Rig::new(program).await?;
    let checkout = rig.checkout("fixtures/repositories/shop", prepare).await?;
    let build = async || output_of(&mut rig.command(&["run", "--text", SPEC, "--repo", "checkout"])?).await;
    let downloads = async || {
        shell(&rig.path(""), "find . -path '*/downloads/*' -maxdepth 4 -name ready.json -printf '%p %T@\\n'").await
    };
    build().await?;
    let first = downloads().await?;
    let mut times = Vec::new();
    for _ in 0..RUNS {
        shell(&checkout, "git -c user.name=a -c user.email=a@example.com commit --quiet --allow-empty --message=Move")
            .await?;
        let start = Instant::now();
        build().await?;
        times.push(millis_since(start));
    }
    ensure!(
        first.lines().count() == tools && downloads().await? == first,
        "the downloads are not as expected:\n{first}"
    );
    Ok(median(&times))
}
