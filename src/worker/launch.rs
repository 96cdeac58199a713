//! One run of an agent's program in its sandbox, with the proxy metering it.

mod listening;
mod program;
mod provider;

use std::time::{Duration, Instant};

use agent_build_core::money::Usd;
use agent_build_core::{Cap, Park, Role, Turn, TurnResult};
use anyhow::Context;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

pub use self::program::Program;
use super::build_runner::BuildRunner;
use super::uploads::lay_out_uploads;
use super::{account, artifacts};
use crate::agent;
use crate::agent::prompt::Prompt;
use crate::agent::{Pipes, Reply, prompt, reports};
use crate::checks::{CheckRunner, Code};
use crate::proxy::ModelAccess;
use crate::sandbox::{Space, Streams};
use crate::step_error::StepError;
use crate::store::{SpanEnd, SpanOutcome};

/// An agent that has answered may still be saving its session.
const EXIT_GRACE: Duration = Duration::from_secs(5);
const STDERR_SHOWN: usize = 1500;

pub struct SessionTurn {
    pub result: TurnResult,
    /// Whether a model is known to have read the prompt, which is then in the session.
    pub was_heard: bool,
}

impl SessionTurn {
    /// The session has gained only the prompt, which each further try would add again.
    pub fn is_unanswered(&self) -> bool {
        !self.was_heard && matches!(self.result, TurnResult::Parked(Park { cap: Cap::Provider, .. }))
    }
}

pub struct Launched {
    pub session_turn: SessionTurn,
    /// It was asked to resume, and failed without opening its session.
    pub lost_session: bool,
}

enum Cut {
    Deadline,
    Stopped,
}

pub async fn launch(
    runner: &BuildRunner<'_>,
    check_runner: &CheckRunner<'_>,
    space: &Space,
    turn: &Turn,
    (prompt, session): (Prompt, Option<String>),
    interrupt: &CancellationToken,
) -> Result<Launched, StepError> {
    let (role, store) = (turn.job.role(), &runner.services.store);
    let settings = runner.policy.agent(role);
    let (agent, program) = (agent::of_kind(settings.kind()), Program::locate(&settings, role)?);
    let upstreams = settings.upstreams()?;
    // A variable that a later role lacks should be found out before this one is paid.
    Role::ALL.into_iter().try_for_each(|role| runner.policy.agent(role).upstreams().map(drop))?;
    let build = runner.stored_build().await?;
    // What it proposes serves every later build, so nothing of this request may steer it.
    let uploads = if role == Role::Setup { None } else { lay_out_uploads(runner, check_runner).await? };
    let span = match account::book_launch(runner, turn).await? {
        Ok(span) => span,
        Err(park) => {
            let session_turn = SessionTurn { result: TurnResult::Parked(park), was_heard: false };
            return Ok(Launched { session_turn, lost_session: false });
        }
    };

    let (meter, metering) = mpsc::channel(16);
    let token = uuid::Uuid::new_v4().simple().to_string();
    let access = ModelAccess { token: token.clone(), upstreams, meter };
    let entry = check_runner.enter(space, Code::Agents, Some(access))?.uploads(uploads);
    let request = agent::AgentRequest {
        role,
        round: turn.round,
        prompt,
        schema: reports::schema(&turn.job),
        session,
        model: settings.model.clone(),
        effort: settings.effort_level(role),
        proxy_url: entry.proxy_url(),
        token,
        shell_timeout: prompt::shell_timeout(check_runner.baseline.as_ref()),
        work_dir: entry.repo(),
        home: entry.home(),
    };
    let launch = agent.launch(&request);
    // Before the baseline there is no set-up for services to stand on.
    let services = if check_runner.baseline.is_some() { &check_runner.base.gate.services[..] } else { &[] };
    let entry =
        entry.services(services).hide(agent.hidden()).read_only(program.mounts).env(launch.env).files(launch.files);
    let mut process = entry.attach([program.argv, launch.args].concat(), Streams::Piped)?;
    let (stdin, stdout) = process.pipes().context("the agent has no standard streams")?;

    let (started, deadline) = (Instant::now(), runner.policy.sandbox.agent_timeout.0);
    let conversation_name = artifacts::conversation(runner, turn);
    let (notices, heard) = mpsc::channel(agent::NOTICES_WAITING);
    let stop_agent = interrupt.child_token();
    let talk = async {
        let outlived = async {
            process.wait().await.ok();
            std::future::pending().await
        };
        let reply = tokio::select! {
            reply = agent.converse(&request, Pipes { stdin, stdout }, notices) => Ok(reply),
            () = tokio::time::sleep(deadline) => Err(Cut::Deadline),
            () = stop_agent.cancelled() => Err(Cut::Stopped),
            never = outlived => never,
        };
        if reply.is_ok() {
            tokio::time::timeout(EXIT_GRACE, process.wait()).await.ok();
        }
        (reply, process.end().await)
    };
    let ((reply, ended), metered, heard) = tokio::join!(
        talk,
        account::meter(runner, (span, turn), metering, &stop_agent),
        listening::listen(runner, span, &conversation_name, heard)
    );
    let (metered, opened_session, took) = (metered?, heard?, started.elapsed());

    check_runner.note(&ended.traffic);
    if !ended.stderr.trim().is_empty() {
        store.logs().append(span, &runner.services.redact(&format!("{}\n", ended.stderr.trim_end()))).await?;
    }
    let claimed = reply.as_ref().ok().and_then(|reply| Usd::try_from(reply.cost_usd?).ok());
    if let Some(cost) = claimed.filter(|cost| metered.calls == 0 && *cost > Usd(0)) {
        account::book_claim(runner, span, cost).await?;
    }

    let was_answered = ended.traffic.was_answered;
    let waits = provider::provider_waits(runner, was_answered).await?;
    let mut lost_session = false;
    let result = match (reply, metered.halt, ended.traffic.diagnosis) {
        (Ok(Reply { report: Ok(report), .. }), ..) => {
            match reports::read(report, turn, &build, &runner.services.secrets.redactor) {
                Ok(report) => TurnResult::Report(report),
                Err(problem) => TurnResult::Failed(runner.services.redact(&problem)),
            }
        }
        (_, Some(halt), _) => halt,
        (Err(Cut::Stopped), ..) => TurnResult::Interrupted,
        (_, _, Some(diagnosis)) => {
            let is_first_call = request.session.is_none() && !was_answered;
            provider::FailedCall { diagnosis, agent: &settings, waits, is_first_call }
                .result(|text| runner.services.redact(text))
        }
        (Err(Cut::Deadline), ..) => TurnResult::Failed(format!(
            "it was still working after {} s, the `sandbox.agent_timeout`",
            deadline.as_secs()
        )),
        (Ok(Reply { report: Err(problem), .. }), ..) => {
            lost_session = request.session.is_some() && !opened_session;
            let stderr =
                &ended.stderr[ended.stderr.ceil_char_boundary(ended.stderr.len().saturating_sub(STDERR_SHOWN))..];
            TurnResult::Failed(runner.services.redact(format!("{problem}\n{stderr}").trim()))
        }
    };
    provider::count_wait(runner, waits, &result).await?;
    let outcome = match result {
        TurnResult::Report(_) => SpanOutcome::Reported,
        TurnResult::Failed(_) => SpanOutcome::Failed,
        _ => SpanOutcome::Interrupted,
    };
    store.spans().close(span, SpanEnd { took, setup: check_runner.take_setup_time(), outcome, record: None }).await?;
    let was_heard = was_answered || matches!(result, TurnResult::Report(_));
    Ok(Launched { session_turn: SessionTurn { result, was_heard }, lost_session })
}
