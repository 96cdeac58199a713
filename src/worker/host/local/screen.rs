//! Progress on standard error: a line for each thing done, and a spinner for the step under way.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use agent_build_report as report;
use agent_build_report::View;
use indicatif::{ProgressBar, ProgressStyle};

#[derive(Clone, Copy, PartialEq)]
pub enum Verbosity {
    Silent,
    Usual,
    /// With every line of the agents' activity.
    Tail,
}

pub struct Screen {
    verbosity: Verbosity,
    started: Instant,
    /// How often each line was printed. News need not come last, since tasks can finish out of order.
    printed: HashMap<String, usize>,
    /// Draws only on a terminal.
    spinner: Option<ProgressBar>,
}

impl Screen {
    pub fn new(verbosity: Verbosity) -> Self {
        Self { verbosity, started: Instant::now(), printed: HashMap::new(), spinner: None }
    }

    pub fn show(&mut self, view: &View) {
        if self.verbosity == Verbosity::Silent {
            return;
        }
        self.print_news(view);
        let spinner = self.spinner.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{spinner} {prefix} {elapsed:.dim} {wide_msg:.dim}");
            let style = style.unwrap_or_else(|_| ProgressStyle::default_spinner());
            ProgressBar::new_spinner().with_style(style).with_elapsed(self.started.elapsed())
        });
        spinner.set_prefix(report::doing(&view.build));
        spinner.set_message("");
        spinner.enable_steady_tick(Duration::from_millis(100));
    }

    /// Until the next [`Self::show`], nothing is drawn.
    pub fn make_room(&mut self, view: &View) {
        self.clear();
        self.print_news(view);
    }

    pub fn activity(&self, line: &str) {
        let line = report::terminal::line(line);
        if self.verbosity == Verbosity::Tail {
            self.print(&format!("  > {line}"));
        }
        self.spinner.iter().for_each(|spinner| spinner.set_message(line.clone()));
    }

    fn print_news(&mut self, view: &View) {
        let mut old = self.printed.clone();
        for line in report::progress(view) {
            match old.get_mut(&line) {
                Some(count @ 1..) => *count -= 1,
                _ => {
                    self.print(&line);
                    *self.printed.entry(line).or_default() += 1;
                }
            }
        }
    }

    fn print(&self, line: &str) {
        match &self.spinner {
            _ if self.verbosity == Verbosity::Silent => {}
            Some(spinner) => spinner.suspend(|| eprintln!("{line}")),
            None => eprintln!("{line}"),
        }
    }

    fn clear(&mut self) {
        self.spinner.take().iter().for_each(ProgressBar::finish_and_clear);
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        self.clear();
    }
}
