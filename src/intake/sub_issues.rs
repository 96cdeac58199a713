//! Sub-issues as a plan: each one that has none of its own is a task.

use std::collections::{BTreeSet, HashMap};

use agent_build_analysis::brief::plan_document::{PlanDocument, PlanSource};
use agent_build_analysis::secrets::Redactor;
use agent_build_analysis::spec;
use agent_build_analysis::spec::{Blocker, plan};
use agent_build_core::outline;
use agent_build_core::outline::{Outline, TaskId, TaskSpec, TaskStatus};
use agent_build_report::Refusal;
use jiff::Timestamp;

use super::Intake;
use super::discussion::Writers;
use crate::github::{ApiError, Family, Issue, IssueLinks, SubIssue};

/// Who answers for the sub-issues' text.
#[derive(Clone, Copy)]
pub(super) enum Vouched {
    /// A writer who asked for the build at this time, and could read it then.
    At(Timestamp),
    /// Nobody has read it, so its authors must be writers.
    ByAuthors,
}

pub async fn sub_issue_plan(
    intake: &Intake,
    issue: &Issue,
    own: &IssueLinks,
    vouched: Vouched,
) -> Result<Result<Option<PlanDocument>, Refusal>, ApiError> {
    let family = issue.family(own).await?;
    let plan = match plan_of(&family, &intake.redactor) {
        Ok(plan) => plan,
        Err(cause) => return Ok(Err(Refusal::NoPlan(cause))),
    };
    let mut writers = Writers::of(issue);
    for member in family.iter().flatten() {
        let number = member.links.number;
        match vouched {
            Vouched::At(time) if is_newer(issue, member, time).await? => {
                return Ok(Err(Refusal::SubIssueEdited(number)));
            }
            Vouched::ByAuthors if writers.among(member.user.as_ref()).await?.is_none() => {
                return Ok(Err(Refusal::SubIssueUnread(number)));
            }
            _ => {}
        }
    }
    Ok(Ok(plan))
}

/// Every edit moves `updated_at`, so one that nothing has touched since costs no call.
async fn is_newer(parent: &Issue, member: &SubIssue, time: Timestamp) -> Result<bool, ApiError> {
    Ok(member.created_at > time
        || member.updated_at >= time && parent.repo.issue(member.links.number).is_edited_since(time).await?)
}

/// `None` when there are no sub-issues. The error is the cause, for people.
pub fn plan_of(family: &Family, redactor: &Redactor) -> Result<Option<PlanDocument>, String> {
    let family = family.as_ref().map_err(ToString::to_string)?;
    if family.is_empty() {
        return Ok(None);
    }
    let members: HashMap<u64, Member> =
        family.iter().map(|one| (one.links.number, Member::new(one, redactor))).collect();
    let groups: BTreeSet<u64> = family.iter().flat_map(|one| one.within.iter().copied()).collect();
    let leaves: Vec<&SubIssue> = family.iter().filter(|one| !groups.contains(&one.links.number)).collect();
    let (mut tasks, mut bytes) = (Vec::new(), 0);
    for leaf in &leaves {
        let line: Vec<&Member> = lineage(leaf).filter_map(|number| members.get(&number)).collect();
        let Some((own, outer)) = line.split_last() else { continue };
        let mut task = own.task(outer);
        if leaf.is_open() {
            // What it is part of cannot come before it, nor can what its group holds come before the group.
            let is_apart = |member: &Member, number: u64| {
                !lineage(leaf).any(|own| own == number)
                    && members
                        .get(&number)
                        .is_some_and(|named| !named.issue.within.contains(&member.issue.links.number))
            };
            let awaited: BTreeSet<u64> = (line.iter())
                .flat_map(|member| member.blockers.iter().copied().filter(|number| is_apart(member, *number)))
                .collect();
            let earlier = leaves.iter().filter(|other| lineage(other).any(|number| awaited.contains(&number)));
            task.after = earlier.map(|other| id(other)).collect();
        }
        bytes += task.work.len();
        if bytes > plan::MAX_BYTES {
            return Err(format!("They have more than {} MiB of text.", plan::MAX_BYTES >> 20));
        }
        tasks.push(task);
    }
    outline::validate(&tasks).map_err(|fault| fault.replace("these from `after`", "these blockers"))?;
    let outline = Outline { tasks, ..Outline::default() };
    Ok(Some(PlanDocument { source: PlanSource::SubIssues, outline, documents: Vec::new(), criteria: Vec::new() }))
}

/// A sub-issue, with only the text that people can see.
struct Member<'a> {
    issue: &'a SubIssue,
    title: String,
    body: String,
    blockers: Vec<u64>,
}

impl<'a> Member<'a> {
    fn new(issue: &'a SubIssue, redactor: &Redactor) -> Self {
        let body = if issue.is_open() { issue.body.as_deref().unwrap_or_default() } else { "" };
        let body = redactor.redact(spec::visible(body).trim());
        let here = |named: Blocker| named.number_in(issue.links.repository());
        let blockers = spec::blockers(&body).into_iter().filter_map(here).chain(issue.blocked_by.clone()).collect();
        Self { issue, title: redactor.redact(spec::without_invisible(&issue.title).trim()), body, blockers }
    }

    /// `outer` are the groups that it is in, outermost first.
    fn task(&self, outer: &[&Member]) -> TaskSpec {
        let context = outer.iter().rev().filter(|group| self.issue.is_open() && !group.body.is_empty());
        let context =
            context.map(|group| format!("\n\nThis is part of {}, {}:\n\n{}", id(group.issue), group.title, group.body));
        let criteria: Vec<String> = spec::criteria(&self.body).into_iter().map(|criterion| criterion.text).collect();
        plan::tidy(TaskSpec {
            id: id(self.issue),
            title: self.title.clone(),
            phase: outer.first().map(|group| group.title.clone()),
            work: self.body.clone() + &context.collect::<String>(),
            verify: criteria.join("\n"),
            status: if self.issue.is_open() { TaskStatus::Pending } else { TaskStatus::Done },
            ..TaskSpec::default()
        })
    }
}

fn lineage(issue: &SubIssue) -> impl Iterator<Item = u64> {
    issue.within.iter().copied().chain([issue.links.number])
}

fn id(issue: &SubIssue) -> TaskId {
    TaskId(format!("#{}", issue.links.number))
}
