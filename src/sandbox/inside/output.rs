//! Reads what a command prints, on a thread of its own, and tells when the last of it has been read.

use std::io::{PipeReader, Read};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use agent_build_analysis::gate::results::Reader;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;

use crate::sandbox::Capture;

/// Output still in the pipe is worth waiting for; a background process that holds the pipe is not.
const GRACE: Duration = Duration::from_millis(500);
/// A pipe holds one piece. Before it come the piece being read and the word of the one before.
const LAST_PIECES: usize = 4;

pub struct Output {
    pipe: Arc<PipeReader>,
    printed: Arc<Mutex<Printed>>,
    /// Gets a message for each piece of output, and is disconnected at its end.
    progress: mpsc::Receiver<()>,
}

struct Printed {
    capture: Capture,
    tests: Option<Reader>,
}

impl Output {
    /// `tests` is given all of it too.
    pub fn start(pipe: PipeReader, tests: Option<Reader>) -> Self {
        let (output, read) = Self::with_reader(pipe, tests);
        std::thread::spawn(read);
        output
    }

    fn with_reader(pipe: PipeReader, tests: Option<Reader>) -> (Self, impl FnOnce() + Send) {
        let (pipe, printed) = (Arc::new(pipe), Arc::new(Mutex::new(Printed { capture: Capture::default(), tests })));
        let (tell, progress) = mpsc::sync_channel(1);
        let output = Self { pipe: pipe.clone(), printed: printed.clone(), progress };
        let read = move || {
            let mut buffer = vec![0; 64 * 1024];
            while is_readable(&pipe, None) {
                // Read under the lock, so that each byte is in the pipe, or else in `printed` once the lock is free.
                let mut printed = lock(&printed);
                let Ok(length @ 1..) = (&*pipe).read(&mut buffer) else { return };
                printed.capture.push(&buffer[..length]);
                if let Some(tests) = &mut printed.tests {
                    tests.push(&buffer[..length]);
                }
                tell.try_send(()).ok();
            }
        };
        (output, read)
    }

    /// For once the command has ended.
    pub fn finish(self) -> (String, Option<Reader>) {
        for _ in 0..LAST_PIECES {
            if !self.wait_for_piece() {
                break;
            }
        }
        let mut printed = lock(&self.printed);
        (printed.capture.text(), printed.tests.take())
    }

    /// False when no more is coming.
    fn wait_for_piece(&self) -> bool {
        loop {
            match self.progress.recv_timeout(GRACE) {
                Ok(()) => return true,
                Err(RecvTimeoutError::Disconnected) => return false,
                // On a busy machine the reader may go without a core for long.
                Err(RecvTimeoutError::Timeout) if is_readable(&self.pipe, Some(&Timespec::default())) => {}
                Err(RecvTimeoutError::Timeout) => {
                    // The reader may be busy with a piece rather than waiting for one.
                    drop(lock(&self.printed));
                    return self.progress.try_recv().is_ok();
                }
            }
        }
    }
}

/// Whether the pipe has bytes or its end to read, within `patience`.
fn is_readable(pipe: &PipeReader, patience: Option<&Timespec>) -> bool {
    retry_on_intr(|| poll(&mut [PollFd::new(pipe, PollFlags::IN)], patience)).is_ok_and(|ready| ready > 0)
}

fn lock(printed: &Mutex<Printed>) -> MutexGuard<'_, Printed> {
    printed.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_reader_that_comes_late_loses_nothing_whether_or_not_the_pipe_is_still_held() {
        for is_held in [false, true] {
            let (pipe, mut writer) = std::io::pipe().unwrap();
            let (output, read) = Output::with_reader(pipe, None);
            writer.write_all(b"1 test failed").unwrap();
            let _background = is_held.then_some(writer);

            std::thread::spawn(|| {
                std::thread::sleep(GRACE * 3 / 2);
                read();
            });

            assert_eq!(output.finish().0, "1 test failed");
        }
    }
}
