//! `/agent-build next`: the issues that the pm may pick from.

use agent_build_analysis::brief::{BacklogItem, Origin, Request};
use agent_build_analysis::spec;
use agent_build_report::Reply;

use super::discussion::Writers;
use super::given_command::GivenCommand;
use super::{Intake, IntakeError};
use crate::store::{NewBuild, StoreError};

const MAX_ITEMS: usize = 50;

/// One pick at a time in a repository, so that two cannot choose the same issue.
const SUBJECT: &str = "next";

/// Nobody reads the chosen issue before it is built, so only those that writers opened are offered.
pub async fn offer_backlog(intake: &Intake, given: &GivenCommand<'_>) -> Result<Option<Reply>, IntakeError> {
    let (at, open) = (given.conversation.place().await, given.conversation.open_issues().await?);
    let (mut writers, mut backlog) = (Writers::of(given.conversation), Vec::new());
    for issue in open.iter().filter(|issue| issue.is_free()) {
        let body = spec::visible(issue.body.as_deref().unwrap_or_default());
        let number = issue.links.number;
        let is_open = |named: u64| named != number && open.iter().any(|other| other.links.number == named);
        let is_blocked = spec::blockers(&body).iter().filter_map(|named| named.number_in(&at.repository)).any(is_open);
        let built = match intake.store.lookup().latest_build(&at.repository_key(), &number.to_string()).await {
            Err(StoreError::Unreadable { .. }) => continue,
            built => built?,
        };
        if !is_blocked
            && built.is_none_or(|row| !row.build.may_go_on())
            && writers.among(issue.user.as_ref()).await?.is_some()
        {
            backlog.push(BacklogItem { number, title: spec::without_invisible(&issue.title), body });
        }
        if backlog.len() == MAX_ITEMS {
            break;
        }
    }
    if backlog.is_empty() {
        return Ok(Some(Reply::EmptyBacklog));
    }
    let request =
        Request { options: given.options(), ..Request::to_choose(Origin::Issue(at), &given.command.text, backlog) };
    let admitted = intake
        .store
        .builds()
        .admit(NewBuild { request: &request, subject: SUBJECT, delivery: Some(given.guid), told_by: Some(given.guid) })
        .await?;
    Ok(admitted.is_none().then_some(Reply::IsChoosing))
}
