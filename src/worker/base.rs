//! Reads from the base all that a build is frozen to. Nothing that an agent writes later can change it.

mod guidelines;

use std::collections::BTreeMap;

use agent_build_analysis::brief::plan_document::PlanDocument;
use agent_build_analysis::brief::uploads::Uploads;
use agent_build_analysis::brief::{Base, Confinement, SubmodulesAndLfs};
use agent_build_analysis::config::{OTHER_SPELLING, REPOSITORY_CONFIG, RepoConfig};
use agent_build_analysis::environment::Sources;
use agent_build_core::{CommitId, Stop, TreeId};

use self::guidelines::read_guidelines;
use super::Repository;
use super::conventions::read_conventions;
use super::source::Source;
use crate::config::Policy;
use crate::git::submodules_and_lfs::has_submodules_and_lfs;
use crate::git::{Mirror, environment_files, submodules_and_lfs};
use crate::step_error::StepError;

pub async fn read_base(repository: &dyn Repository, mirror: &Mirror, policy: &Policy) -> Result<Base, StepError> {
    describe_base(repository, mirror, policy, find_base(repository, mirror, policy, None).await?).await
}

/// The head of the branch that `bound` is on, or else of the one that the default branch's settings name.
pub async fn find_base(
    repository: &dyn Repository,
    mirror: &Mirror,
    policy: &Policy,
    bound: Option<&Base>,
) -> Result<Source, StepError> {
    let (commit, branch) = repository.fetch_base(mirror).await?;
    let default = Source::new(commit, branch);
    if default.branch.is_none() || bound.is_some_and(|base| base.is_default || base.branch == default.branch) {
        return Ok(default);
    }
    let inherited = config_at(mirror, policy, &default.commit).await?;
    let named = bound.map_or_else(|| policy.config.base.clone().or(inherited.base.clone()), |base| base.branch.clone());
    let Some(name) = named.filter(|name| Some(name) != default.branch.as_ref()) else { return Ok(default) };
    let problem = format!("`base` names the branch `{name}`, which does not exist");
    let commit = repository.fetch_branch(mirror, &name).await?.ok_or(StepError::Stop(Stop::Config { problem }))?;
    Ok(Source { commit, branch: Some(name), is_default: false, inherited, ..default })
}

/// The head of the branch `name`, whichever the settings name. `None` when there is no such branch.
pub async fn find_branch(
    repository: &dyn Repository,
    mirror: &Mirror,
    policy: &Policy,
    name: &str,
) -> Result<Option<Source>, StepError> {
    let (commit, branch) = repository.fetch_base(mirror).await?;
    let default = Source::new(commit, branch);
    if default.branch.as_deref() == Some(name) {
        return Ok(Some(default));
    }
    let inherited = config_at(mirror, policy, &default.commit).await?;
    let commit = repository.fetch_branch(mirror, name).await?;
    Ok(commit.map(|commit| Source { commit, branch: Some(name.into()), is_default: false, inherited, ..default }))
}

async fn config_at(mirror: &Mirror, policy: &Policy, commit: &CommitId) -> Result<RepoConfig, StepError> {
    let files = mirror.files(&mirror.tree_of(commit).await?, &[REPOSITORY_CONFIG, OTHER_SPELLING]).await?;
    Ok(own_config(policy, &files)?.unwrap_or_default())
}

fn own_config(policy: &Policy, files: &BTreeMap<String, Vec<u8>>) -> Result<Option<RepoConfig>, StepError> {
    let parsed = match (files.get(REPOSITORY_CONFIG), files.get(OTHER_SPELLING)) {
        _ if policy.draft.is_some() => Ok(policy.draft.clone()),
        (Some(_), Some(_)) => Err(format!("both {REPOSITORY_CONFIG} and {OTHER_SPELLING} exist; keep one")),
        (Some(bytes), None) => RepoConfig::parse(REPOSITORY_CONFIG, bytes).map(Some),
        (None, Some(bytes)) => RepoConfig::parse(OTHER_SPELLING, bytes).map(Some),
        (None, None) => Ok(None),
    };
    parsed.map_err(|problem| StepError::Stop(Stop::Config { problem }))
}

/// The same settings, gate and guidelines on another commit.
pub async fn move_base(
    repository: &dyn Repository,
    mirror: &Mirror,
    frozen: &Base,
    source: Source,
) -> Result<Base, StepError> {
    let upstream = Some(repository.upstream(mirror, &source).await?);
    let Source { commit, branch, .. } = source;
    if commit == frozen.commit {
        return Ok(Base { branch, upstream, ..frozen.clone() });
    }
    let tree = mirror.tree_of(&commit).await?;
    let submodules_and_lfs = submodules_and_lfs(repository, mirror, &tree).await?;
    Ok(Base { submodules_and_lfs, branch, upstream, commit, tree, ..frozen.clone() })
}

async fn submodules_and_lfs(
    repository: &dyn Repository,
    mirror: &Mirror,
    tree: &TreeId,
) -> Result<SubmodulesAndLfs, StepError> {
    if has_submodules_and_lfs(mirror, tree).await {
        Ok(submodules_and_lfs::attach(mirror, &repository.remote().await?, tree).await?)
    } else {
        Ok(SubmodulesAndLfs::default())
    }
}

pub async fn describe_base(
    repository: &dyn Repository,
    mirror: &Mirror,
    policy: &Policy,
    source: Source,
) -> Result<Base, StepError> {
    let upstream = Some(repository.upstream(mirror, &source).await?);
    let Source { commit, branch, is_default, inherited, plan, .. } = source;
    let tree = mirror.tree_of(&commit).await?;
    let settings = mirror.files(&tree, &[REPOSITORY_CONFIG, OTHER_SPELLING]).await?;
    let file = if settings.contains_key(OTHER_SPELLING) { OTHER_SPELLING } else { REPOSITORY_CONFIG };
    let config = policy.config.clone().or(own_config(policy, &settings)?.unwrap_or(inherited));

    let (files, of_plan) = (environment_files(mirror, &tree).await?, plan.as_ref().and_then(PlanDocument::check));
    let sources = Sources { config: &config, file, operators: &policy.config, of_plan, files: &files };
    let gate = sources.resolve().map_err(|problem| StepError::Stop(Stop::Config { problem }))?;
    Ok(Base {
        submodules_and_lfs: submodules_and_lfs(repository, mirror, &tree).await?,
        conventions: read_conventions(mirror, &commit, &tree, &files).await?,
        guidelines: read_guidelines(mirror, &tree, &files.paths).await?,
        uploads: Uploads::default(),
        confinement: Confinement::Usual,
        upstream,
        branch,
        is_default,
        commit,
        tree,
        gate,
        plan,
        config,
    })
}
