//! Reads from the base all that a build is frozen to. Nothing that an agent writes later can change it.

use super::{Fault, Host};
use crate::brief::{Attachments, Base, Guideline};
use crate::build::{CommitId, Stop};
use crate::config::{Policy, REPOSITORY_CONFIG, RepoConfig};
use crate::gate::{Gate, discover};
use crate::git::Mirror;
use crate::spec;

const OTHER_SPELLING: &str = ".github/agent-build.yaml";
const GUIDELINES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
const MAX_GUIDELINE_BYTES: usize = 64 * 1024;

pub async fn read_base(host: &dyn Host, mirror: &Mirror, policy: &Policy) -> Result<Base, Fault> {
    describe_base(host, mirror, policy, host.fetch_base(mirror).await?).await
}

pub async fn describe_base(
    host: &dyn Host,
    mirror: &Mirror,
    policy: &Policy,
    (commit, branch): (CommitId, Option<String>),
) -> Result<Base, Fault> {
    let tree = mirror.tree_of(&commit).await?;
    let wanted = [&[REPOSITORY_CONFIG, OTHER_SPELLING], &GUIDELINES, discover::WANTED].concat();
    let files = mirror.files(&tree, &wanted).await?;

    let file = if files.contains_key(OTHER_SPELLING) { OTHER_SPELLING } else { REPOSITORY_CONFIG };
    let own = match (files.get(REPOSITORY_CONFIG), files.get(OTHER_SPELLING)) {
        (Some(_), Some(_)) => Err(format!("both {REPOSITORY_CONFIG} and {OTHER_SPELLING} exist; keep one")),
        (Some(bytes), None) | (None, Some(bytes)) => RepoConfig::parse(file, bytes),
        (None, None) => Ok(RepoConfig::default()),
    };
    let config = policy.config.clone().or(own.map_err(|problem| Fault::Stop(Stop::Config { problem }))?);

    let texts = files.into_iter().map(|(path, bytes)| (path, String::from_utf8_lossy(&bytes).into())).collect();
    let files = discover::Files { paths: mirror.paths(&tree).await?, texts };
    let guideline = |file: &str| {
        let text = files.texts.get(file)?;
        let mut kept = spec::without_invisible(&text[..text.floor_char_boundary(MAX_GUIDELINE_BYTES)]);
        if text.len() > MAX_GUIDELINE_BYTES {
            kept += "\n[The rest is in the file.]";
        }
        Some(Guideline { file: file.into(), text: kept })
    };
    let mut guidelines: Vec<Guideline> = GUIDELINES.into_iter().filter_map(guideline).collect();
    // One is often a link to the other.
    guidelines.dedup_by(|one, other| one.text == other.text);
    let attachments = if mirror.has_attachments(&tree).await {
        mirror.attach(&host.remote().await?, &tree).await?
    } else {
        Attachments::default()
    };
    Ok(Base {
        attachments,
        branch,
        commit,
        tree,
        gate: Gate::resolve(&config, file, &policy.config, &files),
        config,
        guidelines,
    })
}
