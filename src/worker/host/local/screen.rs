//! Progress on standard error: a line for each thing done, and a spinner for the step under way.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::report::{self, View};

pub struct Screen {
    started: Instant,
    printed: usize,
    /// Draws only on a terminal.
    spinner: Option<ProgressBar>,
}

impl Screen {
    pub fn new() -> Self {
        Self { started: Instant::now(), printed: 0, spinner: None }
    }

    pub fn show(&mut self, view: &View) {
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
        self.spinner.iter().for_each(|spinner| spinner.set_message(line.replace(char::is_control, " ")));
    }

    fn print_news(&mut self, view: &View) {
        for line in report::progress(view).iter().skip(self.printed) {
            match &self.spinner {
                Some(spinner) => spinner.suspend(|| eprintln!("{line}")),
                None => eprintln!("{line}"),
            }
            self.printed += 1;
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
