//! `/agent-build` commands in a comment.

use pulldown_cmark::{Event, Parser, Tag};

use super::visible;
use crate::money::Usd;

const PREFIX: &str = "/agent-build";

/// Past this distance a word is no typo of another.
const MAX_TYPO: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Verb {
    Build,
    Retry,
    Fix,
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
pub enum Mistake {
    Verb { typed: String, nearest: Option<&'static str> },
    Option { typed: String, nearest: Option<&'static str> },
    Budget(String),
}

const VERBS: [(&str, Verb); 10] = [
    ("build", Verb::Build),
    ("retry", Verb::Retry),
    ("fix", Verb::Fix),
    ("update", Verb::Update),
    ("pause", Verb::Pause),
    ("resume", Verb::Resume),
    ("cancel", Verb::Cancel),
    ("status", Verb::Status),
    ("next", Verb::Next),
    ("help", Verb::Help),
];
const OPTIONS: [&str; 4] = ["--reset", "--tests-first", "--no-tests-first", "--budget"];

/// The first command that starts a line of plain text: one in a quote, a list or code is only talk about it.
pub fn command(comment: &str) -> Option<Result<Command, Mistake>> {
    let comment = visible(comment);
    let start = find(&comment)?;
    let after = &comment[start + PREFIX.len()..];
    let (mut line, below) = after.split_once('\n').unwrap_or((after, ""));
    let typed = word(&mut line).unwrap_or("help");
    let name = typed.trim_start_matches('-').trim_end_matches([':', ',', '.', '!']).to_lowercase();
    let Some((_, verb)) = VERBS.into_iter().find(|(known, _)| *known == name) else {
        return Some(Err(Mistake::Verb { typed: typed.into(), nearest: nearest(&name, VERBS.map(|(name, _)| name)) }));
    };
    let mut command = Command::plain(verb, "");
    if matches!(verb, Verb::Build | Verb::Retry | Verb::Next)
        && let Err(mistake) = command.read_options(&mut line)
    {
        return Some(Err(mistake));
    }
    let parts = [&comment[..start], line, below].map(str::trim);
    command.text = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n");
    Some(Ok(command))
}

fn find(comment: &str) -> Option<usize> {
    let (mut depth, mut is_paragraph) = (0_usize, false);
    Parser::new(comment).into_offset_iter().find_map(|(event, range)| {
        match event {
            Event::Start(tag) if depth == 0 => (is_paragraph, depth) = (tag == Tag::Paragraph, 1),
            Event::Start(_) => depth += 1,
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::Text(_) if depth == 1 && is_paragraph => {
                let starts_line =
                    comment[..range.start].trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|c| c == '\n');
                let (first, rest) = comment[range.start..].split_at_checked(PREFIX.len())?;
                let is_word = first.eq_ignore_ascii_case(PREFIX) && rest.chars().next().is_none_or(char::is_whitespace);
                return (starts_line && is_word).then_some(range.start);
            }
            _ => {}
        }
        None
    })
}

impl Command {
    pub fn plain(verb: Verb, text: &str) -> Self {
        Self { verb, resets: false, tests_first: None, budget: None, text: text.into() }
    }

    /// Takes options off the start of `line`. A word that could begin a sentence needs its dashes to be one.
    fn read_options(&mut self, line: &mut &str) -> Result<(), Mistake> {
        loop {
            let mut rest = *line;
            let Some(typed) = word(&mut rest) else { return Ok(()) };
            // Phones turn two hyphens into a dash.
            let bare = typed.trim_start_matches(['-', '–', '—']).trim_end_matches(',').to_lowercase().replace('_', "-");
            let has_dashes = typed.starts_with(['-', '–', '—']) && !bare.is_empty();
            let (name, value) = bare.split_once(['=', ':']).unwrap_or((&bare, ""));
            let mut after_value = rest;
            let value = if value.is_empty() { word(&mut after_value).unwrap_or_default() } else { value };
            match name {
                "reset" if has_dashes || rest.trim().is_empty() => self.resets = true,
                "tests-first" | "no-tests-first" if name == bare => self.tests_first = Some(name == "tests-first"),
                "budget" if has_dashes || name != bare || dollars(value).is_some() => {
                    self.budget = Some(dollars(value).ok_or_else(|| Mistake::Budget(value.into()))?);
                    rest = after_value;
                }
                _ => {
                    let nearest = nearest(&format!("--{name}"), OPTIONS);
                    let is_attempt = has_dashes || (name.contains('-') && nearest.is_some());
                    return if is_attempt { Err(Mistake::Option { typed: typed.into(), nearest }) } else { Ok(()) };
                }
            }
            *line = rest;
        }
    }
}

fn word<'a>(line: &mut &'a str) -> Option<&'a str> {
    let text = line.trim_start();
    let (word, rest) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
    *line = rest;
    Some(word).filter(|word| !word.is_empty())
}

fn dollars(text: &str) -> Option<Usd> {
    let amount: f64 = text.trim_matches(['$', ',']).parse().ok()?;
    Usd::try_from(amount).ok().filter(|amount| amount.0 > 0)
}

fn nearest<const N: usize>(typed: &str, known: [&'static str; N]) -> Option<&'static str> {
    let typed: String = typed.chars().take(40).collect();
    let distances = known.map(|name| (strsim::damerau_levenshtein(&typed, name), name));
    distances
        .into_iter()
        .filter(|(distance, name)| *distance <= MAX_TYPO.min(name.len() / 2))
        .min()
        .map(|(_, name)| name)
}
