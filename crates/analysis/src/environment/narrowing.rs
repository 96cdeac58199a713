//! What becomes of a gate when some of it cannot pass on the base.

use super::ci::{SkipReason, SkippedCheck, TakenCheck};
use super::{Environment, node};
use crate::config::GateEntry;
use crate::gate::{Gate, Run};

impl Gate {
    /// The check behind `entry`, if it may be left out.
    pub fn taken(&self, entry: &GateEntry) -> Option<&TakenCheck> {
        self.environment.taken.iter().find(|check| check.entry == *entry)
    }

    pub fn may_leave_out(&self, run: &Run) -> bool {
        !self.environment.is_held_fast && self.environment.taken.iter().any(|check| run.is_of(&check.entry))
    }

    /// The gate to try next, given the runs of taken checks that failed on the base.
    pub fn without(mut self, failed: &[Run]) -> Self {
        let has_failed = |check: &TakenCheck| failed.iter().any(|run| run.is_of(&check.entry));
        let (mut lost, kept): (Vec<_>, Vec<_>) = self.environment.taken.iter().cloned().partition(has_failed);
        if lost.iter().any(|check| self.has_stand_in_for(check, &kept))
            && let Some(next) = self.clone().fallback()
        {
            let known: Vec<Run> = failed.iter().filter(|run| next.may_leave_out(run)).cloned().collect();
            let only_lints = |run: &Run| lost.iter().any(|check| run.is_of(&check.entry) && check.only_reads());
            return next.without(&known.into_iter().filter(only_lints).collect::<Vec<_>>());
        }
        // The last tests stay, so that the base is called red or broken, and is never passed on its lints alone.
        if self.environment.rests_on_taken && !kept.iter().any(TakenCheck::runs_tests) {
            lost.retain(|check| !check.runs_tests());
        }
        self.entries.retain(|entry| lost.iter().all(|check| check.entry != *entry));
        self.environment.skipped.extend(lost.iter().map(|check| check.skipped(SkipReason::FailsOnBase)));
        self.environment.taken = kept;
        self
    }

    /// Whether `lost` was a project's last tests, and the next gate has others for it.
    fn has_stand_in_for(&self, lost: &TakenCheck, kept: &[TakenCheck]) -> bool {
        let is_alike =
            |check: &TakenCheck| (&check.entry.dir, check.ecosystem()) == (&lost.entry.dir, lost.ecosystem());
        let has_as_much =
            |next: &&Gate| (&next.environment.image, &next.services) == (&self.environment.image, &self.services);
        let others = self.environment.fallbacks.first().filter(has_as_much).into_iter().flat_map(|next| &next.entries);
        lost.runs_tests()
            && !kept.iter().any(|check| check.runs_tests() && is_alike(check))
            && others.into_iter().any(|entry| !self.entries.contains(entry))
    }

    /// The same gate without those steps of its set-up, which have failed on the base. `None` if it needs one of them.
    ///
    /// On a change, every step that is left must pass.
    pub fn without_steps(mut self, failed: &[String]) -> Option<Self> {
        while let Some(step) = self.whole_setup().into_iter().find(|step| failed.contains(step)) {
            let is_detected = self.environment.detected_setup.is_some() && self.setup.contains(&step);
            let stand_in = if is_detected { node::without_scripts(&step) } else { None };
            let environment = &mut self.environment;
            match (environment.optional_setup.contains(&step), stand_in) {
                (true, stand_in) => environment.optional_setup.extend(stand_in),
                (false, Some(_)) => {}
                (false, None) => return None,
            }
            environment.extra_setup.retain(|other| *other != step);
            environment.failed_setup.push(step);
            self.setup = environment.working(self.setup);
        }
        Some(self)
    }

    /// The next gate to try, for when this one cannot run at all.
    pub fn fallback(self) -> Option<Self> {
        let mut rest = self.environment.fallbacks.into_iter();
        let mut next = rest.next()?;
        next.environment.fallbacks = rest.collect();
        for entry in self.entries.iter().filter(|entry| !next.entries.iter().any(|own| own.run == entry.run)) {
            if !next.environment.skipped.iter().any(|skipped| skipped.what.ends_with(&entry.run)) {
                let (what, source) = (entry.run.clone(), self.source.clone());
                next.environment.skipped.push(SkippedCheck { what, source, why: SkipReason::FailsOnBase });
            }
        }
        Some(next)
    }
}

impl Environment {
    /// Detected `steps`, with each that failed on the base replaced or left out.
    pub(super) fn working(&self, steps: Vec<String>) -> Vec<String> {
        let tries = |step: String| std::iter::successors(Some(step), |step| node::without_scripts(step));
        steps.into_iter().filter_map(|step| tries(step).find(|it| !self.failed_setup.contains(it))).collect()
    }
}
