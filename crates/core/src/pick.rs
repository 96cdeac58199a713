//! A pick from a backlog: one turn of the pm. It has no spec, plan or gate, and changes no code.

use serde::{Deserialize, Serialize};

use super::money::Usd;
use super::turns::Turns;
use super::{Choice, Job, Progress, Report, Role, Stop, Turn};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Picker {
    state: State,
    /// The numbers of the items on offer.
    items: Vec<u64>,
    turns: Turns,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Asking,
    Picked(Pick),
    Stopped(Stop),
}

/// The item that is to be built next, and the pm's reason.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pick {
    pub item: u64,
    pub reason: String,
}

impl Picker {
    pub fn new(items: Vec<u64>) -> Self {
        Self { state: State::Asking, items, turns: Turns::default() }
    }

    pub fn restart(&mut self) {
        self.state = State::Asking;
        self.turns.last_problem = None;
    }

    pub fn next(&self, budget: Option<Usd>) -> Progress<Turn, Pick> {
        match &self.state {
            State::Asking => Progress::Next(Turn {
                round: 1,
                serial: self.turns.ended,
                budget,
                criteria: Vec::new(),
                assignment: None,
                side: None,
                job: Job::Choose,
                retry: self.turns.last_problem.clone(),
            }),
            State::Picked(pick) => Progress::Done(pick.clone()),
            State::Stopped(stop) => Progress::Stop(stop.clone()),
        }
    }

    pub fn reported(&mut self, report: Report) {
        let Report::Choice(Choice { item, reason }) = report else {
            return self.turn_failed(Report::IS_BESIDE_THE_POINT.into());
        };
        self.state = match item {
            Some(item) if self.items.contains(&item) => State::Picked(Pick { item, reason }),
            Some(item) => return self.turn_failed(format!("{item} is not one of the items")),
            None => State::Stopped(Stop::NothingReady { reason }),
        };
        self.turns.succeeded();
    }

    pub fn turn_failed(&mut self, problem: String) {
        if let Some(stop) = self.turns.failed(Role::Pm, problem) {
            self.state = State::Stopped(stop);
        }
    }
}
