//! A person at a real pseudo-terminal, which `script` provides.

use std::fs::File;
use std::path::PathBuf;
use std::process::Stdio;

use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};

use crate::world::*;

pub const CTRL_C: &str = "\x03";
pub const CTRL_D: &str = "\x04";

/// How the spinner takes its line back.
const ERASE_LINE: &str = "\r\x1b[2K";

pub struct Seat {
    script: Child,
    output: PathBuf,
    /// How much of the screen was there at the last answer.
    answered: usize,
}

impl Seat {
    /// `run` on the checkout. Its standard output goes to the world's file `stdout`.
    pub fn run(world: &World, args: &[&str]) -> Self {
        let run = world.command(&[&["run", "--repo", "checkout"], args].concat());
        let run = run.as_std();
        let words = [run.get_program()].into_iter().chain(run.get_args()).map(|word| word.to_str().unwrap());
        let line = format!("exec {} > stdout", shlex::try_join(words).unwrap());
        let output = world.path("screen");
        let mut script = Command::new("script");
        script.args(["--quiet", "--return", "--echo=always", "--command", &line, "/dev/null"]);
        script.env_clear().envs(run.get_envs().filter_map(|(name, value)| Some((name, value?)))).env("TERM", "xterm");
        script.current_dir(world.path("")).stdin(Stdio::piped()).stdout(File::create(&output).unwrap());
        Self { script: script.kill_on_drop(true).spawn().unwrap(), output, answered: 0 }
    }

    /// What is left to see. Any other control sequence stays in it.
    fn screen(&self) -> String {
        let output = String::from_utf8_lossy(&std::fs::read(&self.output).unwrap()).into_owned();
        output.split("\r\n").map(|line| line.rsplit(ERASE_LINE).next().unwrap()).collect::<Vec<_>>().join("\n")
    }

    pub async fn types(&mut self, keys: &str) {
        self.script.stdin.as_mut().unwrap().write_all(keys.as_bytes()).await.unwrap();
    }

    pub async fn sees(&self, text: &str) {
        let is_there = || self.screen().contains(text).then_some(());
        eventually(&format!("{text:?} on the screen"), is_there).await;
    }

    /// Waits for a new prompt that ends so.
    pub async fn answers(&mut self, prompt: &str, keys: &str) {
        self.answered = eventually(&format!("the prompt {prompt:?}"), || {
            let screen = self.screen();
            assert!(self.script.try_wait().unwrap().is_none(), "it ended without asking {prompt:?}:\n{screen}");
            (screen.len() > self.answered && screen.ends_with(&format!("{prompt} "))).then_some(screen.len())
        })
        .await;
        self.types(keys).await;
    }

    /// The screen, for snapshots.
    pub async fn ends_with_code(mut self, code: i32) -> String {
        let status = eventually("the run to end", || self.script.try_wait().unwrap()).await;
        assert_eq!(status.code(), Some(code), "{}", self.screen());
        steady(&self.screen()).lines().map(|line| format!("{}\n", line.trim_end())).collect()
    }
}
