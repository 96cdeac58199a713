//! `demo PROGRAM` shows one whole build by the agent-build program at that path. `deploy/up --demo` starts it.

mod tour;

use std::path::PathBuf;
use std::process::ExitCode;

use tokio::signal::unix::{SignalKind, signal};

#[tokio::main]
async fn main() -> ExitCode {
    let Some(program) = std::env::args_os().nth(1).map(PathBuf::from) else {
        eprintln!("error: give the path of the agent-build program, or use deploy/up --demo");
        return ExitCode::from(2);
    };
    let interrupted = asked_to_stop();
    match tour::give(&program, &mut std::io::stdout(), interrupted).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// It listens from the call on, so that an early signal too is followed by the clean-up.
fn asked_to_stop() -> impl Future<Output = ()> {
    let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()];
    let mut signals = kinds.map(|kind| signal(kind).expect("these signals can be caught"));
    async move {
        futures_util::future::select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
    }
}
