//! The person at the terminal: questions on standard error, answers on standard input.

use std::io::{IsTerminal, stderr, stdin};
use std::os::fd::AsFd;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use agent_build_analysis::secrets::Redactor;
use tokio::net::unix::pipe::Receiver;
use tokio_util::sync::CancellationToken;

/// The longest line that a terminal holds.
const LINE_BYTES: usize = 4096;
const MAX_ANSWER_BYTES: usize = 64 * 1024;

pub struct Terminal {
    redactor: Redactor,
    is_asking: AtomicBool,
    dismissed: CancellationToken,
}

impl Terminal {
    /// `None` unless both streams are a terminal.
    pub fn open(redactor: Redactor) -> Option<Self> {
        let terminal = Self { redactor, is_asking: AtomicBool::new(false), dismissed: CancellationToken::new() };
        (stdin().is_terminal() && stderr().is_terminal()).then_some(terminal)
    }

    /// Nothing more is asked. Returns whether a question was waiting for its answer.
    pub fn dismiss(&self) -> bool {
        self.dismissed.cancel();
        self.is_asking.load(Relaxed)
    }

    pub fn is_dismissed(&self) -> bool {
        self.dismissed.is_cancelled()
    }

    pub fn say(&self, text: &str) {
        eprintln!("{}", self.redactor.redact(text));
    }

    /// A line, or all that were pasted at once. `None` at the end of input, and once dismissed.
    pub async fn ask(&self, prompt: &str) -> Option<String> {
        if self.is_dismissed() {
            return None;
        }
        // What was typed while the build ran is no answer to this.
        read_waiting_lines();
        self.is_asking.store(true, Relaxed);
        eprint!("{} ", self.redactor.redact(prompt));
        let typed = self.dismissed.run_until_cancelled(read_answer()).await.flatten();
        self.is_asking.store(false, Relaxed);
        if !typed.as_ref().is_some_and(|typed| typed.ends_with(b"\n")) {
            eprintln!();
        }
        Some(self.redactor.redact(String::from_utf8_lossy(&typed?).trim()))
    }

    /// Asks until the answer is one of `words` or its first letter. `None` when there is no answer.
    pub async fn choose(&self, prompt: &str, words: &[&'static str]) -> Option<&'static str> {
        loop {
            let answer = self.ask(prompt).await.filter(|answer| !answer.is_empty())?.to_lowercase();
            let is_meant = |word: &&&str| answer == **word || word.get(..1) == Some(&answer);
            match words.iter().find(is_meant) {
                Some(word) => return Some(word),
                None => self.say(&format!("Answer with one of: {}.", words.join(", "))),
            }
        }
    }
}

/// A thread that read it could not be called off at Ctrl-C.
async fn read_answer() -> Option<Vec<u8>> {
    // Only watched, so the terminal stays blocking for the shell that shares it.
    let input = Receiver::from_owned_fd_unchecked(stdin().as_fd().try_clone_to_owned().ok()?).ok()?;
    input.readable().await.ok()?;
    Some([read_line()?, read_waiting_lines()].concat())
}

fn read_line() -> Option<Vec<u8>> {
    let mut line = vec![0; LINE_BYTES];
    let length = rustix::io::read(stdin(), &mut line[..]).ok().filter(|length| *length > 0)?;
    line.truncate(length);
    Some(line)
}

fn read_waiting_lines() -> Vec<u8> {
    let mut lines = Vec::new();
    while lines.len() < MAX_ANSWER_BYTES
        && rustix::io::ioctl_fionread(stdin()).is_ok_and(|waiting| waiting > 0)
        && let Some(line) = read_line()
    {
        lines.extend(line);
    }
    lines
}
