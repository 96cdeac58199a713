//! Enough of the shell's syntax to tell which programs a command line runs, and on what.
//!
//! Any text can be read, since much of it is prose or a Makefile's: a quote that is never closed is part of its word.

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, file_name};

static TOKEN: Pattern = pattern!(
    r#"(?sx)
      (?<skipped> \\\r?\n | \#[^\n]* )
    | (?<redirection> [0-9]*(?:[<>]&|<<-?|>>|[<>]) | &>>? )
    | (?<operator> && | \|[|&]? | ;;? | [&()\n] )
    | (?: '[^']*' | "(?:[^"\\]|\\.)*" | \$\((?:[^()]|\([^()]*\))*\) | \\[^\r\n] | [^\s;&|<>()\\] )+
    "#
);
static ASSIGNMENT: Pattern = pattern!("^[A-Za-z_][A-Za-z0-9_]*=");

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// A comment, or the backslash that continues a line.
    Skipped,
    Redirection,
    Operator,
    Word,
}

struct Token<'a> {
    kind: Kind,
    /// As it was written.
    text: &'a str,
    at: usize,
}

/// One program of a pipeline or list. Its words are without their quotes, and without redirections.
pub struct SimpleCommand {
    pub program: String,
    pub args: Vec<String>,
}

fn tokens(script: &str) -> impl Iterator<Item = Token<'_>> {
    TOKEN.captures_iter(script).map(|found| {
        let kinds = [("skipped", Kind::Skipped), ("redirection", Kind::Redirection), ("operator", Kind::Operator)];
        let kind = kinds.into_iter().find(|(name, _)| found.name(name).is_some()).map_or(Kind::Word, |(_, kind)| kind);
        let whole = found.get_match();
        Token { kind, text: whole.as_str(), at: whole.start() }
    })
}

fn unquoted(word: &str) -> String {
    // A substitution may hold spaces, and is then several words to shlex.
    shlex::split(word).map_or_else(|| word.into(), |parts| parts.join(" "))
}

/// The words of each simple command, in order.
pub fn word_lists(script: &str) -> Vec<Vec<String>> {
    let (mut lists, mut words, mut is_target) = (Vec::new(), Vec::new(), false);
    for token in tokens(script) {
        match token.kind {
            Kind::Word if !is_target => words.push(unquoted(token.text)),
            Kind::Operator => lists.push(std::mem::take(&mut words)),
            Kind::Word | Kind::Redirection | Kind::Skipped => {}
        }
        is_target = token.kind == Kind::Redirection;
    }
    lists.push(words);
    lists.retain(|words| !words.is_empty());
    lists
}

/// The words of a command that has no operator, not even a subshell's bracket.
pub fn lone_command(command: &str) -> Option<Vec<String>> {
    if tokens(command).any(|token| token.kind == Kind::Operator) { None } else { word_lists(command).pop() }
}

/// The programs that it runs, past `env` and assignments.
pub fn simple_commands(script: &str) -> Vec<SimpleCommand> {
    let command = |words: Vec<String>| {
        let mut words = words.into_iter().skip_while(|word| word == "env" || ASSIGNMENT.is_match(word));
        Some(SimpleCommand { program: words.next()?, args: words.collect() })
    };
    word_lists(script).into_iter().filter_map(command).collect()
}

/// The assignments that it begins with, as they were written.
pub fn assignments(command: &str) -> impl Iterator<Item = &str> {
    tokens(command).map(|token| token.text).take_while(|word| ASSIGNMENT.is_match(word))
}

/// The parts between `&&` and line ends, as they were written. Under `set -e`, each runs only if those before it passed.
pub fn in_sequence(script: &str) -> Vec<&str> {
    let (mut parts, mut span) = (Vec::new(), None);
    for token in tokens(script).filter(|token| token.kind != Kind::Skipped) {
        if matches!(token.text, "&&" | "\n") {
            parts.extend(span.take());
        } else {
            span.get_or_insert(token.at..token.at).end = token.at + token.text.len();
        }
    }
    parts.into_iter().chain(span).map(|span| &script[span]).collect()
}

/// The words as they were written, with their quotes, variables and globs. `None` when the shell would do more than
/// start one program.
pub fn plain_words(command: &str) -> Option<Vec<&str>> {
    // `$'...'` has quoting rules of its own.
    let is_plain = !["$(", "$'", "`", "\n"].iter().any(|sign| command.contains(sign));
    if !is_plain || shlex::split(command).is_none() {
        return None;
    }
    tokens(command).map(|token| (token.kind == Kind::Word).then_some(token.text)).collect()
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

/// A word as a path in the tree.
pub fn relative(word: &str) -> &str {
    word.trim_start_matches("./").trim_end_matches('/')
}

/// `command`, run in `dir`, which is empty for the root.
pub fn in_dir(dir: &str, command: &str) -> String {
    if dir.is_empty() { command.into() } else { format!("cd {} && {command}", join([dir])) }
}

/// Leaves out a word that no shell can be given.
pub fn join<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    words.into_iter().filter_map(|word| shlex::try_quote(word).ok()).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn quotes_comments_and_redirections_are_read_as_the_shell_does() {
        let cases: [(&str, &[&[&str]]); 8] = [
            ("a 'b && c' \"d;e\"f|g", &[&["a", "b && c", "d;ef"], &["g"]]),
            ("(cd 'my app';make)&&b", &[&["cd", "my app"], &["make"], &["b"]]),
            ("a > log 2>&1 -x &>> all", &[&["a", "-x"]]),
            ("a#b # it's && c\nd", &[&["a#b"], &["d"]]),
            ("a \\\n  b\\ c", &[&["a", "b c"]]),
            ("$(MAKE) -j$(nproc --all)", &[&["$(MAKE)", "-j$(nproc --all)"]]),
            (r#"a "b \" ; c""#, &[&["a", "b \" ; c"]]),
            ("don't; b", &[&["don't"], &["b"]]),
        ];
        for (script, expected) in cases {
            assert_eq!(word_lists(script), expected, "{script}");
        }
    }

    #[test]
    fn a_sequence_is_cut_outside_quotes_only() {
        assert_eq!(in_sequence("a -k 'x && y' && b | c # d\n\ne; f\n"), ["a -k 'x && y'", "b | c", "e; f"]);
    }

    proptest! {
        #[test]
        fn quoted_words_come_back_whatever_they_hold(words in prop::collection::vec("[a-c '\"\\\\#;&|<>()$\né]{1,8}", 1..5)) {
            let command = join(words.iter().map(String::as_str));
            prop_assert_eq!(word_lists(&format!("{command} && {command}")), [words.clone(), words]);
        }

        #[test]
        fn plain_words_are_those_that_shlex_finds(command in "[ab '\"\\\\#;&>(é]{0,12}") {
            if let Some(words) = plain_words(&command) {
                prop_assert_eq!(Some(words.into_iter().map(unquoted).collect()), shlex::split(&command));
            }
        }
    }
}
