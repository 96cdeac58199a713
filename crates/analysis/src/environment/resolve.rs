//! Puts a base's settings and what its files suggest together, as one gate and those to fall back on.

use std::collections::BTreeMap;

use agent_build_core::EnvironmentProposal;

use super::ci::{Ci, SkipReason, SkippedCheck, has_own_environment};
use super::drafts::Draft;
use super::files::Files;
use super::python::Sets;
use super::services::Server;
use super::tools::{Need, ToolRequest};
use super::{Environment, drafts, image, needs, python, setup};
use crate::brief::digest;
use crate::config::keys::{Runnable, Tools};
use crate::config::{GateEntry, List, RepoConfig, Service};
use crate::gate::Gate;

/// The source of what the `setup` agent proposed.
pub const PROPOSED: &str = "the setup agent's proposal";
const OPERATORS: &str = "the operator's settings";

#[derive(Clone, Copy)]
pub struct Sources<'a> {
    /// The repository's `file`, under the keys that the operator overrides, which are `operators`.
    pub config: &'a RepoConfig,
    pub file: &'a str,
    pub operators: &'a RepoConfig,
    /// A plan's file and its `check`, which only adds to the gate.
    pub of_plan: Option<(&'a str, &'a str)>,
    pub files: &'a Files,
}

/// What a gate has that no setting asks for: a dev container's image, and the CI's services. Where no gate can run with
/// them, each is tried without.
#[derive(Clone, Copy, PartialEq)]
enum Extras {
    All,
    NoImage,
    None,
}

impl Sources<'_> {
    /// The error names a workflow that cannot be read, where the gate would have to come from it.
    pub fn resolve(self) -> Result<Gate, String> {
        let ci = Ci::read(self.files);
        let drafts = match (&self.config.gate, drafts::from_guide(self.files, &ci), &ci.broken) {
            (Some(gate), ..) => {
                let entries = gate.0.iter().map(|entry| entry.0.clone()).collect();
                vec![Draft::given(self.source_of(&self.operators.gate), entries, &ci)]
            }
            (None, None, Some(problem)) => {
                return Err(format!(
                    "{problem}. The gate is taken from the workflows, so mend this one, or set `gate` in {}",
                    self.file
                ));
            }
            (None, of_guide, _) => of_guide.into_iter().chain(drafts::from_ci(self.files, &ci)).collect(),
        };
        let mut gates: Vec<Gate> = Vec::new();
        for extras in [Extras::All, Extras::NoImage, Extras::None] {
            for gate in drafts.iter().map(|draft| self.gate(draft.clone(), &ci, extras)) {
                let what_runs = |it: &Gate| {
                    (it.entries.clone(), it.whole_setup(), it.services.clone(), it.environment.image.clone())
                };
                if gates.iter().all(|known| what_runs(known) != what_runs(&gate)) {
                    gates.push(gate);
                }
            }
        }
        let mut gates = gates.into_iter();
        let mut gate = gates.next().unwrap_or_else(|| self.gate(Draft::default(), &ci, Extras::All));
        gate.environment.fallbacks = gates.collect();
        Ok(gate)
    }

    /// What the settings say still comes first. The error says what is wrong with the proposal.
    pub fn resolve_proposed(self, proposal: &EnvironmentProposal) -> Result<Gate, String> {
        let services: Vec<_> = proposal.services.iter().cloned().map(Service::from).map(Runnable).collect();
        let mut tools = Tools::new(proposal.tools.clone())?;
        tools.0.extend(self.config.tools.iter().flat_map(|own| own.0.clone()));
        let proposed = RepoConfig {
            gate: Some(List(proposal.gate.iter().cloned().map(GateEntry::from).map(Runnable).collect())),
            setup: Some(List(proposal.setup.clone())),
            services: Some(List(services)),
            ..RepoConfig::default()
        };
        let config = RepoConfig { tools: Some(tools), ..self.config.clone().or(proposed) };
        let mut gate = Sources { config: &config, file: PROPOSED, ..self }.resolve()?;
        gate.environment.registries = gate.environment.tools.iter().map(|tool| tool.name.clone()).collect();
        gate.environment.unrun_tests = Some(Vec::new());
        Ok(gate)
    }

    fn source_of<T>(&self, of_operator: &Option<T>) -> &str {
        if of_operator.is_some() { OPERATORS } else { self.file }
    }

    fn gate(self, mut draft: Draft, ci: &Ci, extras: Extras) -> Gate {
        let (config, mut source) = (self.config, draft.sources.join(", "));
        let rests_on_taken = !draft.taken.is_empty() && draft.taken.len() == draft.entries.len();
        if let Some((path, check)) = self.of_plan
            && !draft.entries.contains(&check.to_owned().into())
        {
            source = if draft.entries.is_empty() { path.into() } else { format!("{source} and {path}") };
            draft.entries.push(check.to_owned().into());
        }
        // A run ends at its first failure, so a `final` entry runs only on a tree that is otherwise ready for review.
        draft.entries.sort_by_key(|entry| entry.last);
        let mut gate = Gate {
            source,
            setup: Vec::new(),
            entries: draft.entries,
            env: config.env.clone().unwrap_or_default(),
            services: Vec::new(),
            known_failures: config.known_failures.clone().map(|list| list.0).unwrap_or_default(),
            journey: config.journey().cloned(),
            environment: Environment {
                taken: draft.taken,
                rests_on_taken,
                skipped: draft.skipped,
                ..Environment::default()
            },
        };
        self.add_setup(&mut gate, draft.installs, draft.sets);
        self.add_tools(&mut gate, ci);
        self.add_services(&mut gate, ci, extras);
        let image = image::find(config.image.as_ref(), self.source_of(&self.operators.image), self.files);
        match image {
            Some(image) if extras != Extras::All && !image.is_firm => {
                gate.environment.did_without(format!("the image {}", image.reference), &image.source);
            }
            image => gate.environment.image = image,
        }
        gate.environment.registries = needs::unreached_registries(self.files, &gate.entries);
        if config.gate.is_none() && config.setup.is_none() && config.setup_agent != Some(false) {
            gate.environment.inputs = digest(&(&self.files.texts, config));
        }
        gate
    }

    /// `installs` are what the CI installs for the checks that were taken, and `sets` what that leaves to install.
    fn add_setup(self, gate: &mut Gate, installs: Vec<String>, sets: Sets) {
        let written = |list: &Option<List<String>>| -> Vec<String> {
            list.iter().flat_map(|list| &list.0).filter(|command| !command.trim().is_empty()).cloned().collect()
        };
        if self.config.setup.is_some() {
            gate.setup = written(&self.config.setup);
        } else {
            let steps = setup::detect(self.files, &gate.essential_entries(), sets);
            gate.setup = steps.all;
            let extra = [self.setup_of_lints(gate, &installs), installs].concat();
            let only_extra = extra.iter().filter(|step| !gate.setup.contains(step)).cloned();
            gate.environment.optional_setup = steps.optional.into_iter().chain(only_extra).collect();
            (gate.environment.detected_setup, gate.environment.extra_setup) = (Some(sets), extra);
        }
        gate.environment.extra_setup.extend(written(&self.config.extra_setup));
    }

    fn setup_of_lints(self, gate: &Gate, installs: &[String]) -> Vec<String> {
        let lints = gate.environment.taken.iter().filter(|it| !it.runs_tests() && !has_own_environment(&it.entry.run));
        let lints: Vec<GateEntry> = lints.map(|check| check.entry.clone()).collect();
        let mut setup = setup::detect(self.files, &lints, Sets::Guessed).all;
        let has_own_installs = installs.iter().any(|command| python::is_install(command));
        setup.retain(|command| !(gate.setup.contains(command) || has_own_installs && python::is_install(command)));
        setup
    }

    fn add_tools(self, gate: &mut Gate, ci: &Ci) {
        let written: Vec<String> = self.config.extra_setup.iter().flat_map(|list| list.0.clone()).collect();
        let essential =
            needs::tools(self.files, &gate.essential_entries(), &[&gate.setup[..], &written].concat(), &ci.versions);
        let others = needs::tools(self.files, &gate.entries, &gate.environment.extra_setup, &ci.versions);
        let source = self.source_of(&self.operators.tools);
        let configured = self.config.tools.iter().flat_map(|tools| &tools.0);
        let configured = configured
            .map(|(name, version)| ToolRequest { need: Need::Firm, ..ToolRequest::new(name, version, source) });
        let others = others.into_iter().map(|tool| ToolRequest { need: Need::Optional, ..tool });
        configured.chain(essential).chain(others).for_each(|tool| gate.environment.add_tool(tool));
    }

    fn add_services(self, gate: &mut Gate, ci: &Ci, extras: Extras) {
        let mut given = BTreeMap::new();
        if let Some(services) = &self.config.services {
            gate.services = services.0.iter().map(|service| service.0.clone()).collect();
            gate.environment.services_source = self.source_of(&self.operators.services).into();
        } else if self.config.gate.is_none() && extras == Extras::None {
            ci.services
                .iter()
                .for_each(|(word, source)| gate.environment.did_without(format!("the service {word}"), source));
        } else if self.config.gate.is_none() {
            for (word, source) in &ci.services {
                let server = |word| Server::named(word).map(|(server, _)| server);
                if gate.services.iter().all(|known| server(&known.run) != server(word)) {
                    gate.services.push(word.clone().into());
                    gate.environment.services_source.clone_from(source);
                }
            }
            given.clone_from(&ci.env);
        }
        given.append(&mut gate.env);
        for (server, version) in gate.services.iter().filter_map(|service| Server::named(&service.run)) {
            for (name, value) in server.variables(|name| given.get(name).cloned()) {
                given.entry(name.into()).or_insert(value);
            }
            gate.environment.add_tool(server.tool(version, &gate.environment.services_source));
        }
        gate.env = given;
    }
}

impl Environment {
    fn did_without(&mut self, what: String, source: &str) {
        if self.skipped.iter().all(|skipped| skipped.what != what) {
            self.skipped.push(SkippedCheck { what, source: source.into(), why: SkipReason::FailsOnBase });
        }
    }

    /// The first request for a tool stands.
    fn add_tool(&mut self, tool: ToolRequest) {
        if self.tools.iter().all(|known| known.name != tool.name) {
            self.tools.push(tool);
        }
    }
}

impl Gate {
    /// The set-up of a tree with these files: its dependencies are its own, and the commands are the base's.
    pub fn setup_in(&self, files: &Files) -> Vec<String> {
        let detect = |sets| self.environment.working(setup::detect(files, &self.essential_entries(), sets).all);
        self.environment.detected_setup.map_or_else(|| self.setup.clone(), detect)
    }

    /// All but the lints and builds that were taken from CI, and with the journey.
    fn essential_entries(&self) -> Vec<GateEntry> {
        let is_essential = |entry: &&GateEntry| self.taken(entry).is_none_or(|check| check.runs_tests());
        let journey = self.journey.iter().map(|journey| journey.run.clone().into());
        self.entries.iter().filter(is_essential).cloned().chain(journey).collect()
    }
}
