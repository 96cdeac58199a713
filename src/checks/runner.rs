//! A repository at one base: the sandboxes on its copies, and what their results depend on.

pub mod commands;
pub mod copy;
pub mod prepared;
pub mod records;
mod saved;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use agent_build_analysis::brief::upstream::{Refs, Upstream};
use agent_build_analysis::brief::{Base, Confinement, GivenChange, Origin, digest};
use agent_build_analysis::config::GateEntry;
use agent_build_analysis::environment::{ToolRequest, wanted};
use agent_build_analysis::gate::rules::Rules;
use agent_build_analysis::gate::{Exit, Gate, GateRecord, Phase, Run};
use agent_build_core::{BranchBase, CommitId, TreeId};
use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::environment::{Provider, Provision};
use crate::git::{Mirror, Remote, WorkTree, environment_files};
use crate::lock::Lock;
use crate::proxy::{Egress, ModelAccess, PublicHosts, Traffic};
use crate::sandbox::{Command, Entry, LastLook, OnFailure, Sandbox, Space};
use crate::services::Services;
use crate::step_error::StepError;

pub struct CheckRunner<'a> {
    pub services: &'a Services,
    pub repository: String,
    pub base: Arc<Base>,
    /// What the build's own changes are measured from. Without it, the base.
    pub branch_base: Option<BranchBase>,
    pub mirror: Mirror,
    pub sandbox: Sandbox,
    pub rules: Rules,
    pub baseline: Option<GateRecord>,
    /// Then a base on which no test passes is only red, so that the issue which mends it can be built.
    pub may_mend_base: bool,
    /// Checks that someone witnesses share no record with any others, so they really run.
    pub witness: Option<String>,
    /// A red result is reused only under the same name, which is one attempt's.
    pub attempt: String,
    /// Its tree is checked out as that very commit, with its history and its tags.
    pub given: Option<GivenChange>,
    /// Names the machine's tools and variables as they were when this runner was made.
    machine_tools: String,
    pub provision: Provision,
    refs: Refs,
    /// Where the submodules of other trees than the base's are to be had.
    pub submodules_from: Option<Remote>,
    /// Names the base's commit with all that git shows around it, from which a version may be taken.
    pub history: String,
    traffic: Mutex<Traffic>,
    setup_time: Mutex<Duration>,
    /// Where to link to the prepared base, so that it is kept for the build's later steps.
    pub pin: Option<PathBuf>,
    _mirror_in_use: Lock,
    bases_in_use: Mutex<BTreeMap<PathBuf, Lock>>,
}

/// Whose code runs, which decides what it may reach.
#[derive(Clone, Copy, PartialEq)]
pub enum Code {
    Base,
    Agents,
}

/// What running some commands gave.
#[derive(Default, Serialize, Deserialize)]
pub struct Ran {
    pub runs: Vec<Run>,
    pub reached: BTreeSet<String>,
    /// Whether the last commands to run asked for any host, so that a failure may be the network's.
    #[serde(skip)]
    pub used_network: bool,
}

impl Ran {
    pub fn passed(&self) -> bool {
        self.runs.iter().all(Run::passed)
    }

    /// Whether the result speaks of the tree alone, and not of the machine or the network at that moment.
    pub fn is_reusable(&self) -> bool {
        let is_lasting = |run: &Run| run.phase == Phase::Gate && matches!(run.exit, Exit::Code(1..=125));
        self.runs.iter().all(|run| run.passed() || (is_lasting(run) && !self.used_network))
    }

    /// Takes the runs of `entries` out, under their commands as they are written.
    pub fn take_runs_of(&mut self, entries: &[GateEntry]) -> Vec<Run> {
        let runs = self.runs.extract_if(.., |run| run.phase == Phase::Gate);
        runs.zip(entries).map(|(run, entry)| Run { command: entry.run.clone(), ..run }).collect()
    }
}

impl<'a> CheckRunner<'a> {
    pub async fn new(
        services: &'a Services,
        origin: &Origin,
        base: Arc<Base>,
        scratch: PathBuf,
    ) -> Result<Self, StepError> {
        Self::with_look(services, origin, base, scratch, &LastLook::default()).await
    }

    /// For the steps of one build, which share a recent look at the machine's tools.
    pub async fn with_look(
        services: &'a Services,
        origin: &Origin,
        base: Arc<Base>,
        scratch: PathBuf,
        last_look: &LastLook,
    ) -> Result<Self, StepError> {
        let mut settings = services.settings.policy(origin.name()).sandbox;
        if base.confinement == Confinement::Fork {
            settings.env.clear();
            settings.files.clear();
        }
        let (mirror, in_use) = services.mirror(&origin.key()).await?;
        let rules = Rules::new(&base.config, settings.max_file_mb).map_err(anyhow::Error::msg)?;
        let (machine, objects) = (services.machine().await?, mirror.dir().join("objects"));
        let mut sandbox = Sandbox { machine, settings, scratch, objects, additions: Default::default() };
        let upstream = Upstream::of(&base);
        let (machine_tools, refs) = tokio::try_join!(last_look.refresh(&mut sandbox), mirror.refs(&upstream))?;
        let submodules_from = match origin {
            Origin::Local(checkout) => Some(Remote { url: checkout.dir.to_string_lossy().into(), token: None }),
            Origin::Issue(_) => None,
        };
        let history = digest(&(&base.commit, &refs));
        let pauses_on_red_base = matches!(origin, Origin::Issue(_)) && base.config.pause_on_red_base == Some(true);
        let mut runner = Self {
            services,
            repository: origin.key(),
            may_mend_base: pauses_on_red_base || matches!(base.confinement, Confinement::Branch(_)),
            base,
            mirror,
            sandbox,
            rules,
            branch_base: None,
            baseline: None,
            witness: None,
            given: None,
            attempt: uuid::Uuid::new_v4().to_string(),
            machine_tools,
            provision: Provision::default(),
            refs,
            submodules_from,
            history,
            traffic: Mutex::default(),
            setup_time: Mutex::default(),
            pin: None,
            _mirror_in_use: in_use,
            bases_in_use: Mutex::default(),
        };
        runner.provide(Vec::new()).await?;
        Ok(runner)
    }

    /// Goes on with another gate on the same base.
    pub async fn adopt(&mut self, gate: Gate) -> Result<(), StepError> {
        Arc::make_mut(&mut self.base).gate = gate;
        self.provide(Vec::new()).await
    }

    /// For once its gate has run on the base.
    pub fn drop_fallbacks(&mut self) {
        Arc::make_mut(&mut self.base).gate.environment.fallbacks.clear();
    }

    /// Goes on with the tools that `tree` asks for, also on the base, so that a comparison shows the code's effect alone.
    pub async fn use_tools_of(&mut self, tree: &TreeId) -> Result<(), StepError> {
        if !self.provision.toolchain.restated.is_empty() {
            self.provide(Vec::new()).await?;
        }
        let restated = self.restated_tools(tree).await?;
        if restated.is_empty() { Ok(()) } else { self.provide(restated).await }
    }

    async fn restated_tools(&self, tree: &TreeId) -> Result<Vec<ToolRequest>> {
        let Self { base, mirror, provision, .. } = self;
        if base.gate.environment.tools.is_empty() || *tree == base.tree {
            return Ok(Vec::new());
        }
        let paths = mirror.changes(&base.tree, tree).await?.into_iter().map(|change| change.path).collect();
        if wanted(&paths).is_empty() {
            return Ok(Vec::new());
        }
        let (before, after) = tokio::try_join!(environment_files(mirror, &base.tree), environment_files(mirror, tree))?;
        Ok(base.gate.restated_tools(&before, &after, &provision.toolchain))
    }

    async fn provide(&mut self, restated: Vec<ToolRequest>) -> Result<(), StepError> {
        let (data_dir, environment) = (&self.services.settings.data_dir, &self.base.gate.environment);
        let provider =
            Provider { data_dir, repository: &self.repository, machine: &self.machine_tools, environment, restated };
        let mut sandbox = self.sandbox.clone();
        self.provision = Box::pin(provider.provide(&mut sandbox, copy::bare_copy(self))).await?;
        self.sandbox = sandbox;
        Ok(())
    }

    /// Names all the tools that its sandboxes have.
    pub fn tools(&self) -> impl Serialize {
        (&self.machine_tools, &self.provision.contents, &self.sandbox.additions.needs)
    }

    /// Names a check of `tree`. The base is part of it, since it decides the path filters, the hosts and the history.
    pub fn key(&self, tree: &TreeId, asked: impl Serialize) -> String {
        let Self { repository, base, sandbox, witness, history, .. } = self;
        let given = (history, base.gate.substance(), &base.submodules_and_lfs, &sandbox.settings, self.tools());
        digest(&(repository, tree, self.given_commit(tree), asked, given, witness, &base.confinement))
    }

    fn given_commit(&self, tree: &TreeId) -> Option<&CommitId> {
        self.given.as_ref().filter(|change| change.tree == *tree).map(|change| &change.commit)
    }

    pub async fn texts(&self, tree: &TreeId, paths: Vec<String>) -> Result<BTreeMap<String, String>> {
        let paths: Vec<&str> = paths.iter().map(String::as_str).filter(|path| !path.contains('\n')).collect();
        let files = self.mirror.files(tree, &paths).await?;
        Ok(files.into_iter().map(|(path, bytes)| (path, String::from_utf8_lossy(&bytes).into())).collect())
    }

    pub fn work_tree<'s>(&'s self, space: &'s Space) -> WorkTree<'s> {
        let Self { mirror, sandbox, base, refs, .. } = self;
        WorkTree { mirror, sandbox, space, submodules_and_lfs: &base.submodules_and_lfs, refs }
    }

    pub fn enter<'s>(&'s self, space: &'s Space, code: Code, model: Option<ModelAccess>) -> Result<Entry<'s>> {
        Ok(self.sandbox.enter(space)?.env(self.base.gate.env.clone()).network(self.egress(code), model))
    }

    fn egress(&self, code: Code) -> Egress {
        let (settings, confinement) = (&self.sandbox.settings, &self.base.confinement);
        let public = match (confinement, code, &self.baseline) {
            (Confinement::Replay, Code::Agents, _) => return Egress::closed(),
            (Confinement::Branch(hosts), ..) => PublicHosts::Only(hosts.clone()),
            // A proposed set-up and gate are an agent's, also on the base.
            (_, Code::Base, _) if settings.public_network && !self.base.gate.environment.is_proposed() => {
                PublicHosts::Any
            }
            (_, Code::Agents, Some(baseline)) => PublicHosts::Only(baseline.hosts.clone()),
            _ => PublicHosts::Only(self.provision.registries.clone()),
        };
        Egress { trusts_listed: *confinement != Confinement::Fork, ..Egress::new(settings.allow_hosts.clone(), public) }
    }

    /// Set-up needs the registries, so where a change may reach none, it stands on what set-up made of the base.
    pub fn keeps_base_setup(&self) -> bool {
        self.base.confinement == Confinement::Replay
    }

    pub async fn run(&self, entry: Entry<'_>, commands: Vec<Command>, on_failure: OnFailure) -> Result<Ran> {
        let (mut runs, traffic) = entry.script(commands, on_failure).await?;
        if !runs.iter().all(Run::passed) {
            self.services.ensure_room()?;
        }
        for run in &mut runs {
            run.clean_texts(|text| self.services.redact(text));
        }
        self.note(&traffic);
        Ok(Ran {
            runs,
            used_network: !(traffic.reached.is_empty() && traffic.blocked.is_empty()),
            reached: traffic.reached,
        })
    }

    pub fn note(&self, traffic: &Traffic) {
        self.traffic.lock().unwrap_or_else(PoisonError::into_inner).add(traffic);
    }

    /// That of all its sandboxes since this was last asked.
    pub fn take_traffic(&self) -> Traffic {
        std::mem::take(&mut self.traffic.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn setup_command(&self, run: &str) -> Command {
        Command::setup(run, self.sandbox.settings.command_timeout.0)
    }

    /// A change may bring dependencies of its own. The gate and the hosts stay the base's.
    pub async fn setup_of(&self, tree: &TreeId) -> Result<Vec<String>> {
        let gate = &self.base.gate;
        if self.keeps_base_setup() && *tree != self.base.tree {
            return Ok(Vec::new());
        }
        if gate.environment.detected_setup.is_none() || gate.environment.tools.is_empty() || *tree == self.base.tree {
            return Ok(gate.whole_setup());
        }
        let own = gate.setup_in(&environment_files(&self.mirror, tree).await?);
        Ok([own, gate.environment.extra_setup.clone()].concat())
    }

    pub async fn set_up(&self, space: &Space, setup: &[String], code: Code) -> Result<Ran> {
        let commands: Vec<Command> = setup.iter().map(|run| self.setup_command(run)).collect();
        if commands.is_empty() {
            return Ok(Ran::default());
        }
        let started = Instant::now();
        let ran = self.run(self.enter(space, code, None)?, commands, OnFailure::Stop).await;
        *self.setup_time.lock().unwrap_or_else(PoisonError::into_inner) += started.elapsed();
        ran
    }

    /// Copied files have new inodes, for which git's plumbing would call them changed. An image may have no git.
    async fn refresh_index(&self, space: &Space) -> Result<()> {
        let refresh = self.setup_command("git update-index -q --refresh");
        Sandbox { additions: Default::default(), ..self.sandbox.clone() }
            .enter(space)?
            .script(vec![refresh], OnFailure::Stop)
            .await
            .map(drop)
    }

    /// How long the repository's set-up has run since this was last asked.
    pub fn take_setup_time(&self) -> Duration {
        std::mem::take(&mut self.setup_time.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// A base that turns out damaged is followed by another, while copies may still stand on the first.
    pub fn hold_base(&self, dir: &Path, in_use: Lock) {
        self.bases_in_use.lock().unwrap_or_else(PoisonError::into_inner).insert(dir.into(), in_use);
    }

    pub fn release_bases(&self) {
        self.bases_in_use.lock().unwrap_or_else(PoisonError::into_inner).clear();
    }
}
