//! The ids that a report may use, and how agents spell them.

use std::fmt;
use std::sync::LazyLock;

use agent_build_core::outline::TaskId;
use agent_build_core::text::regex;
use agent_build_core::{Build, CriterionId, FindingId, Job, Turn};
use regex::Regex;

use crate::agent::text::quote;

/// Of the ids in a refusal, which goes into a prompt.
const MAX_LISTED: usize = 100;

/// The label is the kind's word or letters. The number may stand without it.
static LABELLED: LazyLock<Regex> = LazyLock::new(|| {
    let label = "ac|(?:acceptance )?criteri(?:on|a)|f|findings?|t|threads?";
    regex(&format!(r"\b({label})[\s_#-]*([0-9]+)"))
});

/// What there is to refer to in one turn.
pub struct Ids {
    pub criteria: Roster<CriterionId>,
    /// Open or not.
    pub findings: Roster<FindingId>,
    pub open_findings: Vec<FindingId>,
    pub threads: Roster<Thread>,
    pub tasks: Vec<TaskId>,
}

/// The ids of one numbered kind.
pub struct Roster<T> {
    noun: &'static str,
    prefix: &'static str,
    pub all: Vec<T>,
}

/// A review thread's number, from 1.
#[derive(Clone, Copy, PartialEq)]
pub struct Thread(pub u32);

impl fmt::Display for Thread {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "T{}", self.0)
    }
}

impl Ids {
    pub fn of(turn: &Turn, build: &Build) -> Self {
        let mut criteria: Vec<CriterionId> = turn.criteria.iter().map(|criterion| criterion.id).collect();
        criteria.extend(turn.assignment.iter().map(|assignment| assignment.criterion.id));
        let open = match &turn.job {
            Job::Implement { findings, .. } | Job::Review { open: findings, .. } => &findings[..],
            _ => &[],
        };
        let findings = build.attempt().map_or(&[][..], |attempt| attempt.findings).iter().map(|finding| finding.id);
        let threads = (1..).zip(build.trigger().threads()).map(|(number, _)| Thread(number));
        let tasks = build
            .attempt()
            .into_iter()
            .flat_map(|attempt| attempt.plan.items.iter().map(|item| &item.spec).chain(attempt.polish.proposed));
        Self {
            criteria: Roster { noun: "criterion", prefix: "AC", all: criteria },
            findings: Roster { noun: "finding", prefix: "F", all: findings.collect() },
            open_findings: open.iter().map(|finding| finding.id).collect(),
            threads: Roster { noun: "thread", prefix: "T", all: threads.collect() },
            tasks: tasks.map(|task| task.id.clone()).collect(),
        }
    }
}

impl<T: Copy + PartialEq + fmt::Display> Roster<T> {
    /// The one or more that `text` names. `field` is where it stands in the report.
    pub fn read(&self, field: &str, text: &str) -> Result<Vec<T>, String> {
        self.find(text).ok_or_else(|| unknown(field, self.noun, text, &self.all))
    }

    /// `None` unless all of `text` is understood, such as `ac-1`, `2 and 3` or `AC4: it greets`.
    pub fn find(&self, text: &str) -> Option<Vec<T>> {
        let text = text.to_lowercase();
        let (list, description) = text.split_once([':', '(']).unwrap_or((&text, ""));
        if LABELLED.captures_iter(description).any(|found| self.has_label(&found[1]))
            || LABELLED.captures_iter(list).any(|found| !self.has_label(&found[1]))
        {
            return None;
        }
        let numbers = LABELLED.replace_all(list, "$2");
        let words = numbers.trim_end_matches(['.', ' ']).split(|c: char| c.is_whitespace() || ",;/&+#*`[]".contains(c));
        let mut named = Vec::new();
        for word in words.filter(|word| !["", "and", self.noun].contains(word)) {
            let name = format!("{}{}", self.prefix, word.parse::<u32>().ok()?);
            let id = *self.all.iter().find(|id| id.to_string() == name)?;
            if !named.contains(&id) {
                named.push(id);
            }
        }
        (!named.is_empty()).then_some(named)
    }

    fn has_label(&self, label: &str) -> bool {
        label.eq_ignore_ascii_case(self.prefix) || label.contains(self.noun.trim_end_matches("on"))
    }
}

/// The task that `text` names: by its very id, or else as the only one that `Task 2` or `#2` can mean.
pub fn task<'a>(field: &str, text: &str, known: &'a [TaskId]) -> Result<&'a TaskId, String> {
    let bare = |id: &str| {
        let id = id.trim().to_lowercase();
        id.trim_start_matches("task").trim_start_matches([' ', '#', '-', '_']).to_owned()
    };
    let exact = known.iter().find(|id| id.0 == text.trim());
    let alike: Vec<&TaskId> = known.iter().filter(|id| bare(&id.0) == bare(text)).collect();
    match (exact, &alike[..]) {
        (Some(id), _) | (None, &[id]) => Ok(id),
        _ => Err(unknown(field, "task", text, known)),
    }
}

pub fn unknown(field: &str, noun: &str, text: &str, known: &[impl fmt::Display]) -> String {
    let remedy = match known {
        [] => format!("There is no {noun} in this turn, so leave that entry out"),
        known => format!("The ids are {}", listed(known)),
    };
    format!("`{field}` has {:?}, which is not the id of a {noun}. {remedy}.", quote(text))
}

pub fn listed(ids: &[impl fmt::Display]) -> String {
    let mut names: Vec<String> = ids.iter().take(MAX_LISTED).map(ToString::to_string).collect();
    if ids.len() > MAX_LISTED {
        names.push(format!("and {} more", ids.len() - MAX_LISTED));
    }
    names.join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn threads(text: &str) -> Option<Vec<u32>> {
        let roster = Roster { noun: "thread", prefix: "T", all: vec![Thread(1), Thread(2), Thread(3)] };
        Some(roster.find(text)?.iter().map(|thread| thread.0).collect())
    }

    #[test]
    fn ids_are_read_however_they_are_typed() {
        for text in ["T1", "t1", "T-1", " T 1 ", "1", "#1", "T01.", "**T1**", "Thread 1", "Thread T1", "T1: see line 2"]
        {
            assert_eq!(threads(text), Some(vec![1]), "{text}");
        }
        for text in ["T1, T2", "T1,T2", "T1 and T2", "T1/T2", "T1 & 2", "[T1, T2]", "T1 T2 T1"] {
            assert_eq!(threads(text), Some(vec![1, 2]), "{text}");
        }
    }

    #[test]
    fn text_that_is_understood_only_in_part_is_not_read() {
        for text in ["", "T", "T0", "T4", "T1, T4", "F1", "AC1", "T1.2", "T1-T3", "T1 to T3", "T1: a, T2: b", "all"] {
            assert_eq!(threads(text), None, "{text}");
        }
    }
}
