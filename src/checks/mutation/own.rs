//! Runs the tests on our own mutants.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use agent_build_analysis::config::Mutation;
use agent_build_analysis::gate::{GateRecord, Run};
use agent_build_analysis::proof::mutation::{
    Board, Changed, Control, Project, Source, TestPlan, ToolRun, Trial, Verdict,
};
use agent_build_analysis::proof::untested;
use anyhow::Result;
use futures_util::future::try_join_all;

use super::test_copy::{TestCopy, most_workers};
use crate::checks::CheckRunner;
use crate::git::environment_files;

/// Less work than this is done before a further copy would be warm.
const WORTH_A_WORKER: Duration = Duration::from_secs(1);

struct Mutating<'a> {
    runner: &'a CheckRunner<'a>,
    gate: &'a GateRecord,
    board: Mutex<Board<'a>>,
    groups: Vec<Group<'a>>,
    /// From then on, only the lines that have no result yet are tried.
    end_of_budget: Instant,
    deadline: Instant,
}

/// The files that one plan was seen to load.
struct Group<'a> {
    control: Control,
    sources: Vec<&'a Source>,
}

/// One worker's copies, under the indexes of their groups.
type Copies<'a> = BTreeMap<usize, TestCopy<'a>>;

pub async fn run(
    runner: &CheckRunner<'_>,
    gate: &GateRecord,
    changed: &Changed,
    setting: &Mutation,
) -> Result<ToolRun> {
    let (started, tree) = (Instant::now(), &gate.tree);
    let (files, setup) = (environment_files(&runner.mirror, tree).await?, runner.setup_of(tree).await?);
    let paths: Vec<String> =
        runner.mirror.changes(&runner.base.tree, tree).await?.into_iter().map(|it| it.path).collect();
    let project = Project { gate: &runner.base.gate, record: gate, files: &files, setup: &setup, changed: &paths };
    let longest = runner.sandbox.settings.command_timeout.0;
    let end_of_budget = started + setting.budget(Duration::from_millis(project.millis()), longest);
    let deadline = started + setting.limit(longest);
    let board = Mutex::new(Board::new(changed));
    let mut mutating = Mutating { runner, gate, board, groups: Vec::new(), end_of_budget, deadline };

    let first = mutating.find_groups(&project, &changed.sources).await?;
    mutating.board().open(|source| mutating.group_of(source).is_some());
    let others = (1..mutating.workers()).map(|_| Copies::new());
    try_join_all([first].into_iter().chain(others).map(|copies| mutating.work(copies))).await?;

    let board = mutating.board.into_inner().unwrap_or_else(PoisonError::into_inner);
    Ok(board.finish(u64::try_from(started.elapsed().as_millis())?))
}

impl<'a> Mutating<'a> {
    fn board(&self) -> MutexGuard<'_, Board<'a>> {
        self.board.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn has_time(&self) -> bool {
        Instant::now() < self.deadline
    }

    fn next_trial(&self) -> Option<Trial<'a>> {
        match Instant::now() {
            now if now < self.end_of_budget => self.board().next_trial(),
            now if now < self.deadline => self.board().next_unreached_trial(),
            _ => None,
        }
    }

    fn group_of(&self, source: &Source) -> Option<usize> {
        self.groups.iter().position(|group| group.sources.iter().any(|own| own.path == source.path))
    }

    /// Breaks each file, to find the quickest plan that loads it. Otherwise every mutant would survive.
    async fn find_groups(&mut self, project: &Project<'_>, sources: &'a [Source]) -> Result<Copies<'a>> {
        let with_plans = |source: &'a Source| (source, VecDeque::from(project.plans(&source.path)));
        let mut open: Vec<_> = sources.iter().filter(|source| source.has_mutants()).map(with_plans).collect();
        open.iter().filter(|(_, plans)| plans.is_empty()).for_each(|(source, _)| self.board().add_unloaded(source));
        let mut copies = Copies::new();
        while self.has_time()
            && let Some(plan) = open.iter().find_map(|(_, plans)| plans.front().cloned())
        {
            let mut tried = Vec::new();
            for (source, plans) in open.iter_mut().filter(|(_, plans)| plans.front() == Some(&plan)) {
                plans.pop_front();
                tried.push((*source, plans.is_empty()));
            }
            match self.try_plan(project, plan, &tried).await? {
                Ok((group, _)) if group.sources.is_empty() => {}
                Ok((group, copy)) => {
                    copies.insert(self.groups.len(), copy);
                    self.groups.push(group);
                    open.retain(|(source, _)| self.group_of(source).is_none());
                }
                Err(failure) => {
                    let lost = tried.iter().filter(|(_, is_last)| *is_last);
                    lost.for_each(|(source, _)| self.board().add_failure(source, failure.as_deref()));
                }
            }
        }
        Ok(copies)
    }

    /// Each of `tried` comes with whether this is its last plan.
    async fn try_plan(
        &self,
        project: &Project<'_>,
        plan: TestPlan,
        tried: &[(&'a Source, bool)],
    ) -> Result<Result<(Group<'a>, TestCopy<'a>), Option<Box<Run>>>> {
        let mut copy = match TestCopy::new(self.runner, self.gate).await? {
            Ok(copy) => copy,
            Err(failure) => return Ok(Err(Some(failure))),
        };
        let (all, paths): (Vec<&Source>, Vec<&str>) = tried.iter().map(|(it, _)| (*it, it.path.as_str())).unzip();
        let control = match copy.control(project.with_likeliest_first(&plan, &paths).unwrap_or(plan), &all).await? {
            Ok(control) => control,
            Err(failure) => return Ok(Err(failure)),
        };
        let mut sources = Vec::new();
        for &(source, is_last) in tried.iter().take_while(|_| self.has_time()) {
            match copy.judge(&control, vec![(source, untested::broken(&source.path, &source.text))]).await? {
                Verdict::Survived if !is_last => {}
                Verdict::Survived if has_any_catch(&mut copy, &control, source).await? => {
                    self.board().add_optional(source);
                    sources.push(source);
                }
                Verdict::Survived => self.board().add_unloaded(source),
                _ => sources.push(source),
            }
        }
        Ok(Ok((Group { control, sources }, copy)))
    }

    fn workers(&self) -> usize {
        let trials = self.board().untried();
        let each = self.groups.iter().map(|group| group.control.took).max().unwrap_or_default();
        let worth = each.mul_f64(trials as f64).div_duration_f64(WORTH_A_WORKER) as usize;
        most_workers(self.runner).min(trials).min(worth)
    }

    async fn work(&self, mut copies: Copies<'a>) -> Result<()> {
        let mut with_catch = BTreeSet::new();
        while let Some(trial) = self.next_trial() {
            let Some(index) = self.group_of(trial.source) else { continue };
            let Group { control, sources } = &self.groups[index];
            let copy = match copies.entry(index) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => match self.warm_copy(control, sources).await? {
                    Some(copy) => place.insert(copy),
                    None => {
                        self.board().put_back(&trial);
                        break;
                    }
                },
            };
            let mut verdict = copy.judge(control, vec![(trial.source, trial.text())]).await?;
            if self.board().doubts(&verdict) {
                let second = copy.judge_again(control).await?;
                verdict = self.board().compare(verdict, second);
            }
            with_catch.extend(matches!(verdict, Verdict::Caught(_)).then_some(index));
            let has_survived = verdict == Verdict::Survived;
            self.board().record(&trial, verdict);
            if has_survived {
                self.probe_around(copy, control, &trial).await?;
            }
        }
        // A test that fails now is flaky, or trips over what a mutant has left behind.
        for (index, mut copy) in copies.into_iter().filter(|(index, _)| with_catch.contains(index)) {
            let verdict = copy.judge(&self.groups[index].control, Vec::new()).await?;
            self.board().distrust(verdict);
        }
        Ok(())
    }

    /// Finds the widest stretch around a survivor that the tests never get to.
    async fn probe_around(&self, copy: &mut TestCopy<'a>, control: &Control, trial: &Trial<'a>) -> Result<()> {
        let next_probe = || self.board().next_probe(trial);
        while let Some((index, probe)) = next_probe() {
            for text in probe.texts(&trial.source.text) {
                if copy.judge(control, vec![(trial.source, text)]).await? != Verdict::Survived {
                    return Ok(());
                }
            }
            self.board().add_bypassed(trial.source, index);
        }
        Ok(())
    }

    async fn warm_copy(&self, control: &Control, sources: &[&'a Source]) -> Result<Option<TestCopy<'a>>> {
        let Ok(mut copy) = TestCopy::new(self.runner, self.gate).await? else { return Ok(None) };
        let edits = sources.iter().map(|source| (*source, source.touched())).collect();
        let verdict = copy.judge(control, edits).await?;
        let is_sound = verdict == Verdict::Survived;
        self.board().distrust(verdict);
        Ok(is_sound.then_some(copy))
    }
}

/// A build may pass over an optional part that does not compile, as Python's do with extensions. Breaking the file then
/// shows nothing, while a mutant does.
async fn has_any_catch<'a>(copy: &mut TestCopy<'a>, control: &Control, source: &'a Source) -> Result<bool> {
    if !untested::is_broken_by_syntax(&source.path) {
        return Ok(false);
    }
    for text in source.samples() {
        if matches!(copy.judge(control, vec![(source, text)]).await?, Verdict::Caught(_)) {
            return Ok(true);
        }
    }
    Ok(false)
}
