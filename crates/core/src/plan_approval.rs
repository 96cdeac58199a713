//! Where there are sides or a journey, no task starts until the steward has agreed to the plan and its contract.

use serde::{Deserialize, Serialize};

use super::limits::PLAN_CORRECTIONS;
use super::{Consent, Feature, Item, Progress, Role, Stop};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PlanApproval {
    state: State,
    feature: Feature,
    contract: String,
    /// As the plan's author wrote it.
    given: String,
    /// What the planner was last asked to mend.
    problems: Vec<String>,
    corrections: u8,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Unseen,
    Drafting,
    Asking,
    Agreed,
    Refused,
}

impl PlanApproval {
    pub(super) fn new(feature: Feature, given: &str) -> Self {
        let (contract, given) = (given.into(), given.into());
        Self { state: State::Unseen, feature, contract, given, problems: Vec::new(), corrections: 0 }
    }

    /// Whether the tasks may run. If not, it is at work on them from now on.
    pub(super) fn admits(&mut self, items: &[Item]) -> bool {
        match (&self.state, self.feature.check(items, &self.contract)) {
            _ if !self.feature.is_on() => return true,
            (State::Agreed, Ok(())) => return true,
            (State::Unseen, Ok(())) => self.state = State::Asking,
            (State::Unseen | State::Asking | State::Agreed, Err(gap)) => {
                (self.state, self.problems) = (State::Drafting, vec![gap]);
            }
            _ => {}
        }
        false
    }

    pub(super) fn next(&self) -> Progress<Role, ()> {
        match self.state {
            State::Drafting => Progress::Next(Role::Planner),
            State::Unseen | State::Asking => Progress::Next(Role::Steward),
            State::Agreed => Progress::Done(()),
            State::Refused => Progress::Stop(Stop::PlanNotAgreed(self.problems.clone())),
        }
    }

    /// The planner's, which must be whole. An empty `contract` leaves the last one.
    pub(super) fn drafted(&mut self, items: &[Item], contract: &str) -> Result<(), String> {
        let contract = self.with_given(contract);
        self.feature.check(items, &contract)?;
        (self.state, self.contract) = (State::Asking, contract);
        Ok(())
    }

    pub(super) fn redefined(&mut self, contract: &str) {
        self.contract = self.with_given(contract);
        self.reopen();
    }

    /// An agent adds to the author's contract, and cannot replace it.
    fn with_given(&self, contract: &str) -> String {
        match contract {
            "" => self.contract.clone(),
            _ if contract.contains(&self.given) => contract.into(),
            _ => format!("{}\n\n{contract}", self.given),
        }
    }

    pub(super) fn answered(&mut self, consent: Consent) {
        (self.state, self.problems) = match consent {
            Consent::Agreed => (State::Agreed, Vec::new()),
            Consent::Refused(problems) if self.corrections == PLAN_CORRECTIONS => (State::Refused, problems),
            Consent::Refused(problems) => {
                self.corrections += 1;
                (State::Drafting, problems)
            }
        };
    }

    /// Takes the settings and the plan as they are in another attempt. `given` is the author's contract, if it was read.
    pub(super) fn amend(&mut self, feature: &Feature, given: Option<&str>, has_other_tasks: bool) {
        let given = given.filter(|given| *given != self.given);
        if let Some(given) = given {
            (self.contract, self.given) = (given.into(), given.into());
        }
        if has_other_tasks || given.is_some() || *feature != self.feature {
            self.reopen();
        } else if self.state == State::Refused {
            self.state = State::Drafting;
        }
        (self.feature, self.corrections) = (feature.clone(), 0);
    }

    fn reopen(&mut self) {
        (self.state, self.problems, self.corrections) = (State::Unseen, Vec::new(), 0);
    }

    pub fn feature(&self) -> &Feature {
        &self.feature
    }

    pub fn contract(&self) -> &str {
        &self.contract
    }

    pub fn problems(&self) -> &[String] {
        &self.problems
    }

    pub fn is_agreed(&self) -> bool {
        self.state == State::Agreed
    }
}
