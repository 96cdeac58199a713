//! One turn of an agent: its copy of the repository, its prompt, its session and the tree that it leaves.

use tokio_util::sync::CancellationToken;

use super::check::broken_environment;
use super::launch::{Launched, Program};
use super::workshop::Workshop;
use super::{Fault, Site};
use crate::agent::prompt::{self, Material};
use crate::build::{Build, Job, Outcome, Report, Role, Setback, TreeId, Turn, TurnResult};
use crate::git::GitError;
use crate::sandbox::Space;

const MAX_DIFF_BYTES: u64 = 300 * 1024;

/// Where the implementer's copy is, in the build's directory.
const KEPT: &str = "implementer";

impl Workshop<'_> {
    pub async fn take_turn(
        &self,
        site: &Site<'_>,
        build: &Build,
        turn: &Turn,
        interrupt: &CancellationToken,
    ) -> Result<Outcome, Fault> {
        let untouched = |result| Ok(Outcome::Turn { work: None, result });
        // A reviewer that is missing should be found out before the implementer is paid.
        for role in Role::ALL {
            Program::locate(&self.policy.agent(role), role)?;
        }
        if let Some(halt) = self.over_budget(turn.job.stage()).await? {
            return untouched(halt);
        }
        let Some(space) = interrupt.run_until_cancelled(self.copy_for(site, &turn.job)).await else {
            return untouched(TurnResult::Interrupted);
        };
        let (space, prompt) = (space?, self.prompt(site, turn).await?);
        let launch = |session| self.launch(site, &space, turn, (&prompt, session), interrupt);
        let Job::Implement { tree, .. } = &turn.job else { return untouched(launch(None).await?.result) };

        let Launched { mut result, lost_session } = launch(self.services.store.session(self.hold.id).await?).await?;
        // Every prompt holds the spec and the findings, and the tree is still there.
        if lost_session {
            tracing::warn!("the implementer's session is lost; it starts afresh");
            self.services.store.keep_session(self.hold, None).await?;
            result = launch(None).await?.result;
        }
        let reported =
            if let TurnResult::Report(Report::Delivery(delivery)) = &result { &delivery.concerns[..] } else { &[] };
        let concerns =
            build.attempt().iter().flat_map(|attempt| attempt.concerns()).chain(reported).collect::<Vec<_>>();
        let named = concerns.into_iter().flat_map(|concern| concern.paths.iter().cloned()).collect();
        match site.snapshot(&space, tree, named).await {
            Ok(work) => Ok(Outcome::Turn { work: Some(work), result }),
            Err(error) if error.is::<GitError>() && matches!(result, TurnResult::Report(_)) => {
                untouched(TurnResult::Failed(format!("git cannot store the work tree: {error:#}")))
            }
            Err(error) => Err(error.into()),
        }
    }

    async fn copy_for(&self, site: &Site<'_>, job: &Job) -> Result<Space, Fault> {
        Ok(match job {
            Job::Shape => site.bare_copy().await?,
            Job::Implement { tree, .. } => self.kept_copy(site, tree).await?,
            Job::Review { gate, .. } => site.copy(&gate.tree, None).await?.0,
            Job::Judge { tree, .. } => site.copy(tree, None).await?.0,
        })
    }

    /// The implementer keeps one copy, and with it its session, for all rounds.
    async fn kept_copy(&self, site: &Site<'_>, tree: &TreeId) -> Result<Space, Fault> {
        let dir = self.dir.join(KEPT);
        let ready = dir.join("ready");
        if ready.exists() {
            return Ok(Space::at(dir)?);
        }
        self.clear(KEPT).await;
        let (space, setup) = site.copy(tree, Some(Space::at(dir)?)).await?;
        if let Some(trouble) = setup.runs.iter().find_map(broken_environment).filter(|_| *tree == site.base.tree) {
            return Err(trouble.into());
        }
        std::fs::write(ready, "").map_err(anyhow::Error::from)?;
        Ok(space)
    }

    async fn prompt(&self, site: &Site<'_>, turn: &Turn) -> Result<String, Fault> {
        let store = &self.services.store;
        let (gate, diff) = match &turn.job {
            Job::Implement { setback: Some(Setback::RedGate(record)), .. } => {
                (Some(store.record(*record).await?), None)
            }
            Job::Review { gate, .. } => {
                let diff = site.mirror.diff(&site.base.tree, &gate.tree, MAX_DIFF_BYTES).await?;
                (Some(store.record(gate.record).await?), Some(diff))
            }
            _ => (None, None),
        };
        let material = Material {
            request: &self.request,
            base: site.base,
            rules: &site.rules,
            turn,
            baseline: site.baseline.as_ref(),
            gate: gate.as_ref(),
            diff,
            blocked_hosts: &store.blocked_hosts(self.hold.id).await?,
        };
        Ok(prompt::render(&material).map_err(anyhow::Error::from)?)
    }
}
