//! Which mutant is tried next, and what has come of those before.
//!
//! The lines take turns, so a budget that runs out has been spread over all of them. A line is done at its first survivor.
//! A worker that finds no line waiting tries a later mutant of a line that is being tried. A line takes its verdicts in
//! order all the same, so its survivor does not depend on timing.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::mutants::{Bypass, Mutant, Probe, Rank};
use super::record::{Bypassed, Completeness, LineCounts, ToolRun};
use super::source::{Changed, Source};
use super::tally::{Survivor, Tally};
use super::verdict::Verdict;
use crate::gate::Run;

pub const BUILT_IN: &str = "agent-build";
const SAMPLES: usize = 4;
const UNLOADED: &str = "the tests pass even with this file broken";
const UNCOMPILED: &str = "the tests pass even with this line broken, since their build leaves it out";
const UNRUN: &str = "no test was seen to run this line";

pub struct Board<'a> {
    changed: &'a Changed,
    lines: Vec<Line<'a>>,
    /// Indexes of `lines`. One whose next mutant is being tried is not here, but in `running`.
    waiting: VecDeque<usize>,
    /// The lines that have a catch, and only further mutants left. They get the time that the others leave.
    settled: VecDeque<usize>,
    running: BTreeSet<usize>,
    unloaded: Vec<&'a Source>,
    /// The probes that need no run, by their path and index.
    probed: BTreeSet<(&'a str, usize)>,
    failure: Option<Completeness>,
    /// Tests that have failed twice on one mutant.
    steady: BTreeSet<String>,
    /// Tests that have failed and passed on the same code.
    flaky: BTreeSet<String>,
}

struct Line<'a> {
    source: &'a Source,
    untried: &'a [Mutant],
    /// The mutants of `untried` that were handed out, with the verdicts that have come. The key is a trial's `left`.
    given: BTreeMap<usize, Option<Verdict>>,
    number: u32,
    /// For each mutant that was caught, the tests that did so.
    catches: Vec<BTreeSet<String>>,
    survivor: Option<&'a Mutant>,
    /// The index of the outermost probe that has shown it to be bypassed.
    bypassed_by: Option<usize>,
}

pub struct Trial<'a> {
    pub source: &'a Source,
    mutant: &'a Mutant,
    line: usize,
    /// How many of its line's mutants are left, with this one.
    left: usize,
}

impl<'a> Line<'a> {
    /// The next mutant that nobody has. A spare one waits for the verdicts before it, which mostly make it needless.
    fn give(&mut self, line: usize) -> Option<Trial<'a>> {
        let (mutant, left) = self
            .numbered()
            .take_while(|(_, left)| self.given.get(left) != Some(&Some(Verdict::Survived)))
            .filter(|(mutant, left)| *left == self.untried.len() || mutant.rank != Rank::Spare)
            .find(|(_, left)| !self.given.contains_key(left))?;
        self.given.insert(left, None);
        Some(Trial { source: self.source, mutant, line, left })
    }

    /// One that was seen counts, even if the time ran out before an earlier mutant.
    fn survivor(&self) -> Option<&'a Mutant> {
        let has_survived = |(_, left): &(&Mutant, usize)| self.given.get(left) == Some(&Some(Verdict::Survived));
        self.survivor.or(self.numbered().find(has_survived).map(|(mutant, _)| mutant))
    }

    /// How many of its mutants were caught by a test that is not `flaky`.
    fn sound_catches(&self, flaky: &BTreeSet<String>) -> usize {
        self.catches.iter().filter(|tests| !tests.is_subset(flaky)).count()
    }

    fn is_under(&self, source: &Source, probe: &Probe) -> bool {
        self.source.path == source.path && probe.lines.contains(&self.number)
    }

    fn bypass(&self) -> Option<Bypass> {
        Some(self.source.probes[self.bypassed_by?].shows)
    }

    /// The untried mutants, each with its key in `given`.
    fn numbered(&self) -> impl Iterator<Item = (&'a Mutant, usize)> + use<'a> {
        self.untried.iter().zip((1..=self.untried.len()).rev())
    }

    /// Takes the verdicts that are next in order.
    fn advance(&mut self) {
        while let Some(mutant) = self.untried.first()
            && let Some(verdict) = self.given.get_mut(&self.untried.len()).and_then(Option::take)
        {
            match verdict {
                Verdict::Caught(tests) => self.catches.push(tests),
                Verdict::Survived => self.survivor = Some(mutant),
                Verdict::Void => {}
            }
            let is_needless =
                |next: &&Mutant| self.survivor.is_some() || next.rank == Rank::Spare && !self.catches.is_empty();
            self.untried = &self.untried[1 + self.untried[1..].iter().take_while(is_needless).count()..];
        }
    }
}

impl Trial<'_> {
    pub fn text(&self) -> String {
        self.mutant.applied_to(&self.source.text)
    }
}

impl Source {
    pub fn has_mutants(&self) -> bool {
        !self.mutants.is_empty()
    }

    /// The file with each of a few mutants, from all over it.
    pub fn samples(&self) -> impl Iterator<Item = String> {
        let apart = self.mutants.len().div_ceil(SAMPLES).max(1);
        self.mutants.iter().step_by(apart).map(|mutant| mutant.applied_to(&self.text))
    }
}

impl<'a> Board<'a> {
    pub fn new(changed: &'a Changed) -> Self {
        let lines_of = |source: &'a Source| {
            let by_line = source.mutants.chunk_by(|one, other| one.line == other.line);
            by_line.map(move |untried| Line {
                source,
                untried,
                given: BTreeMap::new(),
                number: untried[0].line,
                catches: Vec::new(),
                survivor: None,
                bypassed_by: None,
            })
        };
        let lines = changed.sources.iter().flat_map(lines_of).collect();
        Self {
            changed,
            lines,
            waiting: VecDeque::new(),
            settled: VecDeque::new(),
            running: BTreeSet::new(),
            unloaded: Vec::new(),
            probed: BTreeSet::new(),
            failure: None,
            steady: BTreeSet::new(),
            flaky: BTreeSet::new(),
        }
    }

    /// For the files that the tests were seen to load.
    pub fn open(&mut self, is_loaded: impl Fn(&Source) -> bool) {
        let mut order = Vec::new();
        let indexes: Vec<usize> = (0..self.lines.len()).filter(|&at| is_loaded(self.lines[at].source)).collect();
        for of_file in indexes.chunk_by(|&one, &other| self.lines[one].source.path == self.lines[other].source.path) {
            // Counting with the bits reversed goes through a file in ever finer steps.
            order.extend(of_file.iter().enumerate().map(|(place, &at)| (place.reverse_bits(), at)));
        }
        order.sort_unstable();
        self.waiting = order.into_iter().map(|(_, at)| at).collect();
    }

    /// The tests pass although this file is broken.
    pub fn add_unloaded(&mut self, source: &'a Source) {
        self.unloaded.push(source);
    }

    /// Its build may fail unnoticed, so no probe would show which parts of it the tests get to.
    pub fn add_optional(&mut self, source: &'a Source) {
        self.probed.extend((0..source.probes.len()).map(|index| (source.path.as_str(), index)));
    }

    /// For a mutant that has survived: the next probe outwards from it, with its index. There is none once the tests are
    /// known to get there.
    pub fn next_probe(&mut self, &Trial { source, mutant, line, .. }: &Trial<'a>) -> Option<(usize, &'a Probe)> {
        let outer = source.probes.iter().enumerate().take(self.lines[line].bypassed_by.unwrap_or(usize::MAX));
        let (index, probe) = outer.rev().find(|(_, probe)| probe.lines.contains(&mutant.line))?;
        (!self.has_catch(source, probe) && self.probed.insert((&source.path, index))).then_some((index, probe))
    }

    /// The tests pass with this probe, so no mutant under it is worth a run.
    pub fn add_bypassed(&mut self, source: &Source, index: usize) {
        if self.has_catch(source, &source.probes[index]) {
            return;
        }
        for line in self.lines.iter_mut().filter(|line| line.is_under(source, &source.probes[index])) {
            (line.untried, line.survivor) = (&[], None);
            line.bypassed_by = Some(line.bypassed_by.map_or(index, |known| known.min(index)));
        }
        self.waiting.retain(|&at| self.lines[at].bypassed_by.is_none());
        self.settled.retain(|&at| self.lines[at].bypassed_by.is_none());
    }

    fn has_catch(&self, source: &Source, probe: &Probe) -> bool {
        self.lines.iter().any(|line| line.is_under(source, probe) && !line.catches.is_empty())
    }

    /// The tests of this file cannot be run, so nothing is tried on it. It comes before [`Self::open`].
    pub fn add_failure(&mut self, source: &Source, run: Option<&Run>) {
        self.lines.retain(|line| line.source.path != source.path);
        self.failure =
            Some(run.map_or_else(|| Completeness::failed("", "The tests did not start."), Completeness::prevented));
    }

    /// About how many trials the waiting lines need, if no mutant survives.
    pub fn untried(&self) -> usize {
        let mutants = self.waiting.iter().flat_map(|&at| self.lines[at].untried);
        mutants.filter(|mutant| mutant.rank != Rank::Spare).count().max(self.waiting.len())
    }

    pub fn next_trial(&mut self) -> Option<Trial<'a>> {
        let Some(at) = self.waiting.pop_front().or_else(|| self.settled.pop_front()) else {
            return self.running.iter().find_map(|&at| self.lines[at].give(at));
        };
        self.running.insert(at);
        self.lines[at].give(at)
    }

    /// For a line that has no result yet.
    pub fn next_unreached_trial(&mut self) -> Option<Trial<'a>> {
        let is_unreached = |&at: &usize| self.lines[at].sound_catches(&self.flaky) == 0;
        let at = self.waiting.iter().position(is_unreached).and_then(|place| self.waiting.remove(place))?;
        self.running.insert(at);
        self.lines[at].give(at)
    }

    pub fn put_back(&mut self, trial: &Trial) {
        self.lines[trial.line].given.remove(&trial.left);
        self.requeue(trial.line);
    }

    /// Whether the mutant must be tried again, since none of the tests that caught it is known to be steady.
    pub fn doubts(&self, verdict: &Verdict) -> bool {
        matches!(verdict, Verdict::Caught(tests) if !tests.iter().any(|it| self.steady.contains(it) && !self.flaky.contains(it)))
    }

    /// What two runs on one mutant come to.
    pub fn compare(&mut self, first: Verdict, second: Verdict) -> Verdict {
        match (first, second) {
            (Verdict::Caught(first), Verdict::Caught(second)) => {
                let both: BTreeSet<String> = first.intersection(&second).cloned().collect();
                self.steady.extend(both.iter().cloned());
                // Tests that run side by side may be the first to fail by turns.
                Verdict::Caught(if both.is_empty() { &first | &second } else { both })
            }
            (first, second) => {
                self.distrust(first);
                second
            }
        }
    }

    /// For a verdict on code that the same tests have passed. Their catches do not count.
    pub fn distrust(&mut self, verdict: Verdict) {
        if let Verdict::Caught(tests) = verdict {
            self.flaky.extend(tests);
        }
    }

    pub fn record(&mut self, trial: &Trial<'a>, verdict: Verdict) {
        self.lines[trial.line].given.insert(trial.left, Some(verdict));
        self.lines[trial.line].advance();
        self.requeue(trial.line);
    }

    /// A running line waits again once nobody has its next mutant.
    fn requeue(&mut self, at: usize) {
        let line = &self.lines[at];
        if line.given.contains_key(&line.untried.len()) || !self.running.remove(&at) {
            return;
        }
        match line.untried.first() {
            None => {}
            Some(next) if next.rank == Rank::Further && !line.catches.is_empty() => self.settled.push_back(at),
            Some(_) => self.waiting.push_back(at),
        }
    }

    fn bypassed(&self) -> Vec<Bypassed> {
        let is_alike =
            |one: &Line, other: &Line| (&one.source.path, one.bypassed_by) == (&other.source.path, other.bypassed_by);
        let stretch = |lines: &[Line]| {
            let (first, last) = (lines.first()?, lines.last()?);
            Some(Bypassed { path: first.source.path.clone(), lines: first.number..=last.number, why: first.bypass()? })
        };
        self.lines.chunk_by(is_alike).filter_map(stretch).collect()
    }

    pub fn finish(mut self, millis: u64) -> ToolRun {
        let unloaded: BTreeSet<&str> = self.unloaded.iter().map(|source| source.path.as_str()).collect();
        self.lines.retain(|line| !unloaded.contains(line.source.path.as_str()));
        let (mut tally, mut untried) = (Tally::default(), 0);
        let mut unreached = self.changed.sources.iter().map(|source| source.beyond_limit).sum();
        let bypassed = self.bypassed();
        for line in self.lines.extract_if(.., |line| line.bypassed_by.is_some()) {
            let change = if line.bypass() == Some(Bypass::Unrun) { UNRUN } else { UNCOMPILED }.into();
            tally.survivors.push(Survivor { path: line.source.path.clone(), line: line.number, change, edit: None });
        }
        for line @ Line { source, untried: left, number, catches, .. } in &self.lines {
            let survivor = line.survivor();
            let caught = line.sound_catches(&self.flaky);
            tally.caught += u32::try_from(caught).unwrap_or(u32::MAX);
            tally.caught_on.extend((caught > 0 && caught == catches.len()).then(|| (source.path.clone(), *number)));
            tally.survivors.extend(survivor.map(|Mutant { edit, .. }| Survivor {
                path: source.path.clone(),
                line: *number,
                change: edit.words(),
                edit: Some(edit.clone()),
            }));
            untried += if survivor.is_some() { 0 } else { left.len() };
            unreached += usize::from(caught == 0 && survivor.is_none() && !left.is_empty());
        }
        for Source { path, mutants, .. } in &self.unloaded {
            let lines: BTreeSet<u32> = mutants.iter().map(|mutant| mutant.line).collect();
            let survivor = |line| Survivor { path: path.clone(), line, change: UNLOADED.into(), edit: None };
            tally.survivors.extend(lines.into_iter().map(survivor));
        }
        let extent = match self.failure {
            Some(failure) if tally.caught == 0 && tally.survivors.is_empty() => {
                return ToolRun { millis, ..ToolRun::empty(BUILT_IN, failure) };
            }
            Some(failure) => failure,
            None if !self.changed.left_out.is_empty() => Completeness::CutShort { untried: None },
            None if untried + unreached > 0 => {
                Completeness::CutShort { untried: u32::try_from(untried).ok().filter(|it| *it > 0) }
            }
            None => Completeness::Whole,
        };
        let lines = Some(LineCounts::new(&self.changed.sources, &tally, unreached));
        ToolRun {
            lines,
            unloaded: unloaded.into_iter().map(String::from).collect(),
            bypassed,
            ..ToolRun::new(BUILT_IN, extent, tally, millis)
        }
    }
}
