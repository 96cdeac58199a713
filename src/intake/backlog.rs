//! `/agent-build next`: the issues that the pm may pick from.

use agent_build_analysis::brief::{Item, Origin, Request};
use agent_build_analysis::spec;
use agent_build_report::Reply;

use super::commands::Order;
use super::discussion::Writers;
use super::{Intake, Unfinished};
use crate::store::{NewBuild, StoreError};

const MAX_ITEMS: usize = 50;

/// One pick at a time in a repository, so that two cannot choose the same issue.
const SUBJECT: &str = "next";

impl Intake {
    /// Nobody reads the chosen issue before it is built, so only those that writers opened are offered.
    pub(super) async fn offer_backlog(&self, order: &Order<'_>) -> Result<Option<Reply>, Unfinished> {
        let (at, open) = (order.conversation.place().await, order.conversation.open_issues().await?);
        let (mut writers, mut backlog) = (Writers::of(order.conversation), Vec::new());
        for issue in open.iter().filter(|issue| issue.is_free()) {
            let body = spec::visible(issue.body.as_deref().unwrap_or_default());
            let number = issue.links.number;
            let is_open = |named: u64| named != number && open.iter().any(|other| other.links.number == named);
            let is_blocked =
                spec::blockers(&body).iter().filter_map(|named| named.number_in(&at.repository)).any(is_open);
            let built = match self.store.latest_build(&at.repository_key(), &number.to_string()).await {
                Err(StoreError::Unreadable { .. }) => continue,
                built => built?,
            };
            if !is_blocked
                && built.is_none_or(|row| !row.build.may_go_on())
                && writers.among(issue.user.as_ref()).await?.is_some()
            {
                backlog.push(Item { number, title: spec::without_invisible(&issue.title), body });
            }
            if backlog.len() == MAX_ITEMS {
                break;
            }
        }
        if backlog.is_empty() {
            return Ok(Some(Reply::EmptyBacklog));
        }
        let request =
            Request { options: order.options(), ..Request::to_choose(Origin::Issue(at), &order.command.text, backlog) };
        let admitted = self
            .store
            .admit(NewBuild {
                request: &request,
                subject: SUBJECT,
                delivery: Some(order.guid),
                told_by: Some(order.guid),
            })
            .await?;
        Ok(admitted.is_none().then_some(Reply::IsChoosing))
    }
}
