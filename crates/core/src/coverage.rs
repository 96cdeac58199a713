//! Which test proves which criterion, as an agent claims it. Code then runs the claims.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{Criterion, CriterionId};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Coverage {
    pub tests: Vec<CriterionTest>,
    pub exempt: Vec<Exemption>,
    /// The journey's steps that stand for tasks. The plan names them, and no agent's report does.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<String>,
    /// The criteria that such a step is said to prove.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub by_steps: Vec<(CriterionId, String)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CriterionTest {
    pub criterion: CriterionId,
    pub path: String,
    pub command: String,
    /// The criterion is said to have held before the change, and must only keep holding.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub holds_already: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Exemption {
    pub criterion: CriterionId,
    pub reason: String,
}

impl Coverage {
    /// What `newer` says of a criterion replaces what was said of it before.
    pub fn amended(mut self, newer: Self) -> Self {
        self.tests.retain(|test| !newer.covers(test.criterion));
        self.exempt.retain(|exemption| !newer.covers(exemption.criterion));
        self.by_steps.retain(|(_, step)| !newer.steps.contains(step));
        self.tests.extend(newer.tests);
        self.exempt.extend(newer.exempt);
        self.with_steps(newer.steps, newer.by_steps)
    }

    /// With a task's step, which its writer holds to prove `criteria`.
    pub fn with_step(self, step: String, criteria: &[CriterionId]) -> Self {
        let proved = criteria.iter().map(|criterion| (*criterion, step.clone())).collect();
        self.with_steps(vec![step], proved)
    }

    fn with_steps(mut self, mut steps: Vec<String>, mut proved: Vec<(CriterionId, String)>) -> Self {
        steps.retain(|step| !self.steps.contains(step));
        self.steps.append(&mut steps);
        self.by_steps.append(&mut proved);
        self.by_steps.sort();
        self.by_steps.dedup();
        self
    }

    /// What both say. A test outweighs an exemption.
    pub fn joined(mut self, other: Self) -> Self {
        for test in other.tests {
            self.exempt.retain(|exemption| exemption.criterion != test.criterion);
            if !self.tests.contains(&test) {
                self.tests.push(test);
            }
        }
        for exemption in other.exempt {
            if !self.covers(exemption.criterion) {
                self.exempt.push(exemption);
            }
        }
        self.with_steps(other.steps, other.by_steps)
    }

    /// Without claims about criteria that `spec` does not have.
    pub fn within(mut self, spec: &[Criterion]) -> Self {
        let is_known = |id: CriterionId| spec.iter().any(|criterion| criterion.id == id);
        self.tests.retain(|test| is_known(test.criterion));
        self.exempt.retain(|exemption| is_known(exemption.criterion));
        self.by_steps.retain(|(criterion, _)| is_known(*criterion));
        self
    }

    pub fn covers(&self, id: CriterionId) -> bool {
        self.tests.iter().any(|test| test.criterion == id) || self.exempt.iter().any(|one| one.criterion == id)
    }

    /// The tests' commands, each one once, in the order given.
    pub fn commands(&self) -> Vec<String> {
        self.tests.iter().map(|test| &test.command).unique().cloned().collect()
    }
}
