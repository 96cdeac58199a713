//! Enough of the shell's syntax to tell which programs a command runs, and on what.

use agent_build_core::text::regex;

use super::Pattern;

static STEP: Pattern = Pattern::new(|| regex(r#"(?:"[^"]*"|'[^']*'|[<>]&|[^;&|\n])+"#));
static ASSIGNMENT: Pattern = Pattern::new(|| regex("^[A-Za-z_][A-Za-z0-9_]*="));

/// One program of a pipeline or list.
pub struct SimpleCommand {
    pub program: String,
    pub args: Vec<String>,
}

impl SimpleCommand {
    /// The program without its directory.
    pub fn name(&self) -> &str {
        file_name(&self.program)
    }

    /// The arguments that are neither options nor assignments.
    pub fn operands(&self) -> impl Iterator<Item = &str> {
        self.args.iter().map(String::as_str).filter(|arg| !arg.starts_with('-') && !ASSIGNMENT.is_match(arg))
    }

    pub fn has(&self, arg: &str) -> bool {
        self.args.iter().any(|given| given == arg)
    }
}

pub fn steps(command: &str) -> Vec<SimpleCommand> {
    let step = |text: &str| {
        let words = shlex::split(text).unwrap_or_else(|| text.split_whitespace().map(str::to_owned).collect());
        let mut words = words.into_iter().skip_while(|word| word == "env" || ASSIGNMENT.is_match(word));
        Some(SimpleCommand { program: words.next()?, args: words.collect() })
    };
    STEP.find_iter(command).filter_map(|found| step(found.as_str().trim_matches([' ', '(', ')']))).collect()
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// A word as a path in the tree.
pub fn relative(word: &str) -> &str {
    word.trim_start_matches("./").trim_end_matches('/')
}

/// Leaves out a word that no shell can be given.
pub fn join<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    words.into_iter().filter_map(|word| shlex::try_quote(word).ok()).collect::<Vec<_>>().join(" ")
}
