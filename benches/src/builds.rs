//! One-round builds with instant agents and an instant gate. The base gains a commit before each.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::figures::{Target, median, millis_since, report};
use crate::rig::{APPROVES, DELIVERS, EDIT, Rig, clean_command, output_of, project, shell};

const RUNS: usize = 5;
const FILES: usize = 50_000;
const FILES_IN_FOLDER: usize = 25;

/// Lets the removal of the last run's files end, and writes them out.
async fn calm_down(rig: &Rig) -> Result<()> {
    tokio::time::sleep(Duration::from_millis(300)).await;
    shell(&rig.path(""), "sync").await.map(drop)
}

pub async fn small(program: &Path) -> Result<()> {
    let rig = Rig::new(program).await?;
    for name in ["acme/shop", "hand/shop"] {
        rig.add_repository(name, &project("fixtures/repositories/shop"));
    }
    let server = rig.serve().await?;
    rig.logged("checked for missed events", 1).await?;
    let (mut ours, mut theirs, mut calls) = (Vec::new(), Vec::new(), Vec::new());
    for run in 0..=RUNS {
        for name in ["acme/shop", "hand/shop"] {
            rig.github.commit(name, "main", &[("notes.txt", &run.to_string())]);
        }
        calm_down(&rig).await?;
        let before = rig.github.calls().len();
        ours.push(rig.build("acme/shop").await?);
        calm_down(&rig).await?;
        calls.push(rig.github.calls().iter().skip(before).filter(|call| !call.target.contains(".git/")).count());
        theirs.push(by_hand(&rig, "hand/shop").await?);
    }
    report("label to pull request, ms", median(&ours[1..]), Some(median(&theirs[1..])), Target::RatioAtMost(2.0));
    report("most API calls of one build", calls.into_iter().max().unwrap_or(0) as f64, None, Target::AtMost(25.0));
    server.stop().await
}

async fn by_hand(rig: &Rig, repository: &str) -> Result<f64> {
    let (github, work) = (&rig.github, rig.path("hand"));
    shell(&rig.path(""), "mkdir -p hand; chmod -Rf u+rwX hand; rm -rf hand/copies; sync").await?;
    let mut script = clean_command(project("benches/by_hand.sh"));
    script.env("WORK", work).env("KEY", rig.path("app.pem")).envs([
        ("API", github.api_url()),
        ("REMOTE", format!("{}/{repository}.git", github.git_url())),
        ("APP", github.app_id().to_string()),
        ("INSTALLATION", github.installation_id("hand").to_string()),
        ("REPOSITORY", repository.into()),
        ("NUMBER", rig.open_issue(repository).number.to_string()),
        ("IMPLEMENTER", format!("cat > /dev/null; {EDIT}; {DELIVERS}")),
        ("REVIEWER", format!("cat > /dev/null; {APPROVES}")),
    ]);
    let start = Instant::now();
    output_of(&mut script).await.map(|_| millis_since(start))
}

pub async fn large(program: &Path) -> Result<()> {
    let (rig, name) = (Rig::new(program).await?, "acme/shop");
    let files = rig.path("files");
    output_of(clean_command("cp").arg("-rT").arg(project("fixtures/repositories/shop")).arg(&files)).await?;
    for number in 0..FILES {
        let folder = number / FILES_IN_FOLDER;
        let dir = files.join(format!("parts/{}/{folder}", folder % 40));
        let line = |line| format!("Line {line} of part {number} is {}.\n", uuid::Uuid::new_v4());
        fs::create_dir_all(&dir)?;
        fs::write(dir.join(format!("{number}.txt")), (0..20).map(line).collect::<String>())?;
    }
    rig.add_repository(name, &files);
    // As GitHub keeps a repository.
    rig.github.git(name, &["repack", "-adbq"]);
    let token = rig.github.user("maintainer").token();
    let url = format!("{}/{name}.git", rig.github.git_url().replace("://", &format!("://a:{token}@")));
    let server = rig.serve().await?;
    let first = rig.build(name).await?;
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for run in 0..3 {
        rig.github.commit(name, "main", &[("notes.txt", &run.to_string())]);
        calm_down(&rig).await?;
        ours.push(rig.build(name).await?);
        calm_down(&rig).await?;
        let start = Instant::now();
        shell(&rig.path(""), &format!("git clone --quiet {url} clone-{run}")).await?;
        theirs.push(millis_since(start));
    }
    report("the first build, ms", first, Some(median(&theirs)), Target::None);
    report("a later build, against a fresh clone, ms", median(&ours), Some(median(&theirs)), Target::RatioAtMost(1.0));
    server.stop().await
}
