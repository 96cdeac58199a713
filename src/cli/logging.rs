//! Logs go to standard error, with secrets taken out.

use std::io::{IsTerminal, Write};
use std::sync::{PoisonError, RwLock};

use agent_build_analysis::secrets::Redactor;
use tracing_subscriber::EnvFilter;

use crate::config::LogFormat;

static REDACTOR: RwLock<Option<Redactor>> = RwLock::new(None);

struct Redacting;

impl Write for Redacting {
    /// Each event comes in one call, so no secret is split between two.
    fn write(&mut self, event: &[u8]) -> std::io::Result<usize> {
        if let Some(redactor) = &*REDACTOR.read().unwrap_or_else(PoisonError::into_inner) {
            std::io::stderr().write_all(redactor.redact(&String::from_utf8_lossy(event)).as_bytes())?;
        }
        Ok(event.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        std::io::stderr().flush()
    }
}

/// Called again, after set-up, it only learns the new secrets.
pub fn start(level: &str, format: LogFormat, redactor: Redactor) {
    if REDACTOR.write().unwrap_or_else(PoisonError::into_inner).replace(redactor).is_some() {
        return;
    }
    let filter =
        EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new(format!("error,agent_build={level}")));
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_target(false).with_writer(|| Redacting);
    match format {
        LogFormat::Text => logs.with_ansi(std::io::stderr().is_terminal()).init(),
        LogFormat::Json => logs.json().flatten_event(true).with_span_list(false).init(),
    }
}
