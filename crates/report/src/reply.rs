//! Answers to commands.

use agent_build_analysis::spec::CommandError;
use agent_build_core::money::{Spend, Usd};
use agent_build_core::{Build, WaitReason};

use super::text::code;
use super::{Refusal, cost, document, history, refusal};

const HELP: &str = "\
People with write access can start a line of a comment with `/agent-build` and one of these:

| Command | Does |
|---|---|
| `build` | Builds this issue, as its label does |
| `plan` | The same, split into tasks by the planner. A stopped build is carried on that way |
| `retry [GUIDANCE]` | Carries a stopped build on from its kept work, with fresh rounds |
| `retry --reset` | Starts over on a new branch, from the issue as it is now |
| `fix TEXT` | Changes the open pull request, through the same gate and review. On a person's, it opens one toward their branch |
| `prove` | Posts the receipt for any pull request, at no model cost |
| `update` | Brings the base into the pull request's branch, and checks it again |
| `pause`, `resume` | Holds the build, and lets it go on |
| `cancel` | Stops the build, and keeps its work |
| `status` | Says what the build is doing, and what it has cost |
| `next` | Picks the repository's most valuable issue that is ready, and builds it |
| `help` | Shows this |

`build`, `plan`, `retry` and `next` take `--tests-first`, `--no-tests-first` and `--budget DOLLARS`.
";

pub enum Reply {
    Help,
    Status(Box<Build>, Spend),
    CommandError(CommandError),
    Refused(Refusal),
    NotAWriter,
    OverLimit(Usd),
    NoBuild { is_on_pull: bool },
    NotOnAPull,
    IssueIsClosed,
    IsRunning,
    IsPaused,
    IsBlocked(WaitReason),
    HasStopped,
    NotRunning,
    NotPaused,
    NothingToRetry,
    NoPull,
    PullIsClosed,
    FixWhat,
    NotAPull,
    TheirPullIsClosed,
    IsAFork,
    IsProving,
    PushedSince,
    QueueIsFull,
    EmptyBacklog,
    IsChoosing,
    EditedSince,
    CommandEdited,
    CalledOff,
}

pub fn reply(reply: &Reply, label: &str) -> String {
    let why = match reply {
        Reply::Help => return HELP.into(),
        Reply::Refused(why) => return refusal(why, label),
        Reply::Status(build, spend) => {
            let state = format!("**{}.** Cost so far: {}.", history::title(build), cost(spend));
            return document([state, history::whereabouts(build)]);
        }
        Reply::CommandError(CommandError::Verb { typed, nearest }) => {
            format!("{} is not a command. {}", code(typed), hint(nearest.map(|verb| format!("/agent-build {verb}"))))
        }
        Reply::CommandError(CommandError::Option { typed, nearest }) => {
            format!("{} is not an option. {}", code(typed), hint(nearest.map(String::from)))
        }
        Reply::CommandError(CommandError::LateOption(option)) => {
            format!("put `{option}` before the guidance, or in backticks if it is part of the guidance.")
        }
        Reply::CommandError(CommandError::Budget) => "a budget is an amount of dollars, as in `--budget 20`.".into(),
        Reply::NotAWriter => "only people with write access to this repository can give commands.".into(),
        Reply::OverLimit(limit) => {
            format!("a build's budget can be {limit} at most. The operator can raise `budget.max_build_usd`.")
        }
        Reply::NoBuild { is_on_pull: true } => "this pull request was not opened by agent-build. `/agent-build prove` and `/agent-build fix` work on any.".into(),
        Reply::NoBuild { is_on_pull: false } => "this issue has no build. `/agent-build build` starts one.".into(),
        Reply::NotOnAPull => "a new build is started on its issue. To change this pull request, use `/agent-build fix`.".into(),
        Reply::IsRunning => "a build of this issue is under way. Wait for it, or stop it with `/agent-build cancel`.".into(),
        Reply::IsPaused => "the build is paused. `/agent-build resume` goes on with it.".into(),
        Reply::IsBlocked(WaitReason::RedBase(base)) => format!(
            "the build starts by itself once {} is green, or this issue has the label {}.",
            code(&base.branch),
            code(&base.label)
        ),
        Reply::IsBlocked(WaitReason::Issues(blockers)) => format!("the build is waiting for {}, and will start by itself.", blockers.join(", ")),
        Reply::HasStopped => "the build has stopped. `/agent-build retry` goes on with it.".into(),
        Reply::IssueIsClosed => "this issue is closed. Reopen it, then repeat the command.".into(),
        Reply::NotRunning => "the build is not running.".into(),
        Reply::NotPaused => "the build is not paused.".into(),
        Reply::NothingToRetry => {
            "the build was delivered. Ask for a change with `/agent-build fix`, or start over with `/agent-build retry --reset`.".into()
        }
        Reply::NoPull => "the build has no pull request yet. If it has stopped, use `/agent-build retry`.".into(),
        Reply::PullIsClosed => {
            "the build ended when its pull request was closed or merged. `/agent-build build` on the issue starts a new one.".into()
        }
        Reply::FixWhat => "say what to change, as in `/agent-build fix rename the flag to --dry-run`.".into(),
        Reply::NotAPull => "`prove` is for a pull request. Comment it there.".into(),
        Reply::TheirPullIsClosed => "this pull request is closed. Reopen it, then repeat the command.".into(),
        Reply::IsAFork => "this pull request's branch is in a fork, toward which agent-build can open nothing. `/agent-build prove` works here.".into(),
        Reply::IsProving => "this commit is being proved already.".into(),
        Reply::PushedSince => "the branch may have been pushed to after this command. Read it again, then repeat the command.".into(),
        Reply::QueueIsFull => "too many follow-ups are waiting. Ask again when some are done.".into(),
        Reply::EmptyBacklog => {
            "no issue is ready. `next` picks from open issues that a person with write access opened, and that have no assignee, no open blocker and no unfinished build.".into()
        }
        Reply::EditedSince => "the issue was edited after this command. Read it again, then repeat the command.".into(),
        Reply::CommandEdited => "a comment with a command was edited before it was read, and an edit gives no command. Repeat it in a new comment.".into(),
        Reply::CalledOff => "a later `/agent-build cancel` takes this command back.".into(),
        Reply::IsChoosing => "an issue is being picked already.".into(),
    };
    format!("**Nothing was done:** {why}\n")
}

fn hint(nearest: Option<String>) -> String {
    nearest.map_or("`/agent-build help` lists them.".into(), |name| format!("Did you mean `{name}`?"))
}
