use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use agent_build_analysis::proof::Record;
use agent_build_core::BuildId;
use agent_build_report as report;
use agent_build_report::terminal;
use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use super::naming;
use crate::services::Services;
use crate::store::{LogId, Span, SpanId, SpanOutcome, Store};

const POLL: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
pub struct Args {
    /// A build's id, or its issue as OWNER/NAME#12 or a URL
    build: String,
    /// Go on until the build has ended
    #[arg(long, short)]
    follow: bool,
    /// Print one JSON object for each line
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Line<'a> {
    at: Timestamp,
    step: SpanId,
    stage: &'a str,
    role: Option<&'a str>,
    round: u64,
    task: Option<&'a str>,
    #[serde(flatten)]
    event: Event<'a>,
}

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Event<'a> {
    Started,
    Output {
        text: &'a str,
    },
    /// With no outcome when its worker died.
    Ended {
        outcome: Option<SpanOutcome>,
        ms: u64,
    },
}

struct Reader<'a> {
    store: &'a Store,
    json: bool,
    /// The first span that is not printed to its end, and how far it is once it is begun.
    next: SpanId,
    read: Option<LogId>,
}

pub async fn main(args: Args, services: Services) -> Result<ExitCode> {
    let store = &services.store;
    let id = naming::find(store, &args.build).await?;
    let mut reader = Reader { store, json: args.json, next: SpanId(0), read: None };
    loop {
        // Asked first, so that nothing is written between the last reading and the end.
        let is_over = store.lookup().is_settled(id).await?.unwrap_or(true);
        match reader.catch_up(id, is_over).await {
            Err(error) if error.downcast_ref().is_some_and(is_reader_gone) => return Ok(ExitCode::SUCCESS),
            read => read?,
        }
        if is_over || !args.follow {
            return Ok(ExitCode::SUCCESS);
        }
        tokio::time::sleep(POLL).await;
    }
}

fn is_reader_gone(error: &std::io::Error) -> bool {
    error.kind() == std::io::ErrorKind::BrokenPipe
}

impl Reader<'_> {
    async fn catch_up(&mut self, build: BuildId, is_over: bool) -> Result<()> {
        let mut spans = self.store.spans().since(build, self.next).await?.into_iter().peekable();
        while let Some(span) = spans.next() {
            if self.read.is_none() {
                self.print(&span, span.started_at, Event::Started)?;
            }
            self.print_activity(&span).await?;
            if span.outcome.is_none() && spans.peek().is_none() && !is_over {
                return Ok(());
            }
            let end = span.started_at.saturating_add_unsigned(span.millis / 1000);
            for text in self.failures(&span).await?.lines() {
                self.print(&span, end, Event::Output { text })?;
            }
            self.print(&span, end, Event::Ended { outcome: span.outcome, ms: span.millis })?;
            (self.next, self.read) = (SpanId(span.id.0 + 1), None);
        }
        Ok(())
    }

    async fn print_activity(&mut self, span: &Span) -> Result<()> {
        loop {
            let parts = self.store.logs().after(span.id, *self.read.get_or_insert_default()).await?;
            let Some(last) = parts.last() else { return Ok(()) };
            self.read = Some(last.id);
            for part in &parts {
                part.text.lines().try_for_each(|text| self.print(span, part.at, Event::Output { text }))?;
            }
        }
    }

    async fn failures(&self, span: &Span) -> Result<String> {
        let records = self.store.records().get_all(span.record.into_iter().collect()).await?;
        let Some(Record::Gate(gate)) = records.0.values().next() else { return Ok(String::new()) };
        Ok(gate
            .failures()
            .map(|run| {
                format!(
                    "$ {}\n{}\n",
                    agent_build_analysis::secrets::redact_shapes(&run.command),
                    run.account().trim_end()
                )
            })
            .collect())
    }

    fn print(&self, span: &Span, at: i64, event: Event<'_>) -> Result<()> {
        let at = Timestamp::from_second(at).unwrap_or_default();
        let (role, task) = (span.role.as_deref(), span.task.as_deref());
        let text = match event {
            _ if self.json => serde_json::to_string(&Line {
                at,
                step: span.id,
                stage: &span.stage,
                role,
                round: span.round,
                task,
                event,
            })?,
            Event::Started => {
                let task = task.map(|task| format!(", task {}", terminal::line(task))).unwrap_or_default();
                format!("{at} {}, round {}{task}", role.unwrap_or(&span.stage), span.round)
            }
            Event::Output { text } => format!("  > {}", terminal::line(text)),
            Event::Ended { outcome: None, .. } => "  cut off".into(),
            Event::Ended { outcome: Some(outcome), ms } => {
                format!("  {} after {}", outcome.name(), report::duration(ms))
            }
        };
        Ok(writeln!(std::io::stdout(), "{text}")?)
    }
}
