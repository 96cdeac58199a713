//! `/agent-build` commands in a comment.

use agent_build_core::money::Usd;
use agent_build_core::pattern;
use agent_build_core::text::Pattern;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::visible;

const PREFIX: &str = "/agent-build";

/// Past this distance a word is no typo of another.
const MAX_TYPO: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Verb {
    Build,
    Plan,
    Retry,
    Fix,
    Prove,
    Update,
    Pause,
    Resume,
    Cancel,
    Status,
    Next,
    Help,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Command {
    pub verb: Verb,
    pub resets: bool,
    pub tests_first: Option<bool>,
    pub budget: Option<Usd>,
    /// The rest of the comment, before the command and after it.
    pub text: String,
}

#[derive(Debug, Clone, PartialEq)]
pub enum CommandError {
    Verb {
        typed: String,
        nearest: Option<&'static str>,
    },
    Option {
        typed: String,
        nearest: Option<&'static str>,
    },
    /// After the guidance has begun, where it may or may not be part of that.
    LateOption(&'static str),
    Budget,
}

const VERBS: [(&str, Verb); 12] = [
    ("build", Verb::Build),
    ("plan", Verb::Plan),
    ("retry", Verb::Retry),
    ("fix", Verb::Fix),
    ("prove", Verb::Prove),
    ("update", Verb::Update),
    ("pause", Verb::Pause),
    ("resume", Verb::Resume),
    ("cancel", Verb::Cancel),
    ("status", Verb::Status),
    ("next", Verb::Next),
    ("help", Verb::Help),
];
const OPTIONS: [&str; 4] = ["--reset", "--tests-first", "--no-tests-first", "--budget"];

/// Other bots' words, and the command to suggest for each.
const SYNONYMS: [(&str, &str); 10] = [
    ("start", "build"),
    ("run", "build"),
    ("split", "plan"),
    ("replan", "plan"),
    ("rerun", "retry"),
    ("continue", "resume"),
    ("stop", "cancel"),
    ("abort", "cancel"),
    ("reset", "retry --reset"),
    ("restart", "retry --reset"),
];

/// Phones turn two hyphens into a dash.
const DASHES: [char; 3] = ['-', '–', '—'];
const PUNCTUATION: [char; 6] = [':', ',', '.', '!', '?', '`'];

static QUOTING_TAG: Pattern = pattern!(r"(?i)<(/?)(?:blockquote|code|pre)\b");
static AMOUNT: Pattern = pattern!(r"(?i)^[\s=:]*\$?([0-9]*\.?[0-9]+)\$?(?:\s*(?:usd|dollars?))?[,.`]*(?:\s|$)");

/// The first command that starts a line of plain text: one in a quote, a list or code is only talk about it.
pub fn command(comment: &str) -> Option<Result<Command, CommandError>> {
    let comment = visible(comment);
    plain_lines(&comment).find_map(|start| {
        let (before, from) = comment.split_at(start);
        let (mut line, below) = from.split_once('\n').unwrap_or((from, ""));
        let prefix = word(&mut line)?.trim_end_matches([':', ',']);
        let typed = word(&mut line);
        if !prefix.eq_ignore_ascii_case(PREFIX) {
            return misspelt_prefix(prefix, typed?).map(Err);
        }
        Some(Command::read(typed.unwrap_or("help"), &mut line).map(|command| {
            let parts = [before, line, below].map(str::trim).into_iter().filter(|part| !part.is_empty());
            Command { text: parts.collect::<Vec<_>>().join("\n"), ..command }
        }))
    })
}

/// Where each line of plain text starts.
fn plain_lines(comment: &str) -> impl Iterator<Item = usize> {
    let (mut quoting, mut items, mut tags) = (0_usize, 0_usize, 0_usize);
    Parser::new(comment).into_offset_iter().filter_map(move |(event, range)| {
        match event {
            Event::Start(Tag::Paragraph | Tag::Heading { .. } | Tag::List(_) | Tag::HtmlBlock)
            | Event::End(TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::List(_) | TagEnd::HtmlBlock) => {}
            Event::Start(Tag::Item) => items += 1,
            Event::End(TagEnd::Item) => items -= 1,
            Event::Start(_) => quoting += 1,
            Event::End(_) => quoting -= 1,
            Event::Html(html) | Event::InlineHtml(html) => {
                for tag in QUOTING_TAG.captures_iter(&html) {
                    tags = if tag[1].is_empty() { tags + 1 } else { tags.saturating_sub(1) };
                }
            }
            Event::Text(_) if quoting + tags == 0 => {
                // To Markdown, a line right below a list is part of it. To its writer, only an indented one is.
                let indent: &[char] = if items == 0 { &[' ', '\t'] } else { &[] };
                let before = comment[..range.start].trim_end_matches(indent);
                return (before.is_empty() || before.ends_with('\n')).then_some(range.start);
            }
            _ => {}
        }
        None
    })
}

/// Only with one slip and a real verb, since the line may be meant for another bot.
fn misspelt_prefix(prefix: &str, verb: &str) -> Option<CommandError> {
    let (name, _) = VERBS.into_iter().find(|(name, _)| verb.eq_ignore_ascii_case(name))?;
    (prefix.starts_with(['/', '@']) && distance(&prefix.to_lowercase(), PREFIX) == 1)
        .then(|| CommandError::Verb { typed: prefix.into(), nearest: Some(name) })
}

impl Command {
    pub fn plain(verb: Verb, text: &str) -> Self {
        Self { verb, resets: false, tests_first: None, budget: None, text: text.into() }
    }

    /// Leaves in `line` what is no option.
    fn read(typed: &str, line: &mut &str) -> Result<Self, CommandError> {
        let name = typed.trim_matches(PUNCTUATION).trim_start_matches(DASHES).to_lowercase();
        let Some((_, verb)) = VERBS.into_iter().find(|(known, _)| *known == name) else {
            let meant = SYNONYMS.into_iter().find(|(synonym, _)| *synonym == name).map(|(_, meant)| meant);
            let nearest = meant.or_else(|| nearest(&name, VERBS.map(|(name, _)| name)));
            return Err(CommandError::Verb { typed: typed.into(), nearest });
        };
        let mut command = Self::plain(verb, "");
        if matches!(verb, Verb::Build | Verb::Plan | Verb::Retry | Verb::Next) {
            while let Some(rest) = command.read_option(line)? {
                *line = rest;
            }
            if let Some(late) = OPTIONS.into_iter().find(|option| line.split([' ', '=', '\r']).any(|it| it == *option))
            {
                return Err(CommandError::LateOption(late));
            }
        }
        Ok(command)
    }

    /// Returns what follows the option that starts `line`. A word that could begin a sentence needs dashes to be one.
    fn read_option<'a>(&mut self, line: &'a str) -> Result<Option<&'a str>, CommandError> {
        let mut rest = line;
        let Some(typed) = word(&mut rest) else { return Ok(None) };
        let (head, after_head) = line.trim_start().split_at(typed.find(['=', ':']).unwrap_or(typed.len()));
        let (head, has_value) = (head.trim_matches(PUNCTUATION), head != typed);
        let name = head.trim_start_matches(DASHES).to_lowercase().replace('_', "-");
        let has_dashes = head.starts_with(DASHES) && !name.is_empty();
        match name.as_str() {
            "reset" if !has_value && (has_dashes || rest.trim().is_empty()) => self.resets = true,
            "tests-first" | "no-tests-first" if !has_value => self.tests_first = Some(name == "tests-first"),
            "tests" if rest.trim().trim_end_matches(PUNCTUATION).eq_ignore_ascii_case("first") => {
                (self.tests_first, rest) = (Some(true), "");
            }
            "budget" if has_dashes || has_value || AMOUNT.is_match(after_head) => {
                let (amount, after) = dollars(after_head).ok_or(CommandError::Budget)?;
                (self.budget, rest) = (Some(amount), after);
            }
            _ => {
                let nearest = nearest(&format!("--{name}"), OPTIONS);
                let is_attempt = has_dashes || nearest.is_some_and(|option| option.ends_with("tests-first"));
                return if is_attempt { Err(CommandError::Option { typed: typed.into(), nearest }) } else { Ok(None) };
            }
        }
        Ok(Some(rest))
    }
}

fn word<'a>(line: &mut &'a str) -> Option<&'a str> {
    let text = line.trim_start();
    let (word, rest) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
    *line = rest;
    Some(word).filter(|word| !word.is_empty())
}

/// The amount that starts `text`, and what follows it.
fn dollars(text: &str) -> Option<(Usd, &str)> {
    let found = AMOUNT.captures(text)?;
    let amount = Usd::try_from(found[1].parse::<f64>().ok()?).ok().filter(|amount| amount.0 > 0)?;
    Some((amount, &text[found.get_match().end()..]))
}

fn nearest<const N: usize>(typed: &str, known: [&'static str; N]) -> Option<&'static str> {
    let distances = known.into_iter().map(|name| (distance(typed, name), name));
    distances.filter(|(distance, name)| *distance <= MAX_TYPO.min(name.len() / 2)).min().map(|(_, name)| name)
}

fn distance(typed: &str, name: &str) -> usize {
    strsim::damerau_levenshtein(&typed[..typed.floor_char_boundary(40)], name)
}

#[cfg(test)]
mod tests;
