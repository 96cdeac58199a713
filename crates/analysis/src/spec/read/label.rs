//! What a heading or label announces.

use std::collections::HashSet;
use std::sync::LazyLock;

use agent_build_core::pattern;
use agent_build_core::text::Pattern;

use super::line::key;
use super::words;

const MAX_LABEL_BYTES: usize = 240;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    Criteria,
    /// A definition of done: the criteria when there are no others, else the team's routine.
    Done,
    /// Tasks, notes, non-goals and the like.
    Aside,
    /// Has an aside's word among others, as both "Recurring tasks" and "Tasks for launch" do.
    Doubtful,
    /// A usual name for a group of criteria.
    Group,
    Unknown,
}

struct Phrases(LazyLock<HashSet<String>>);

macro_rules! phrases {
    ($list:expr) => {
        Phrases(LazyLock::new(|| $list.split('|').map(|phrase| key(phrase).replace(' ', "")).collect()))
    };
}

impl Phrases {
    fn has(&self, words: &[&str]) -> bool {
        self.0.contains(&words.concat())
    }
}

static CRITERIA: Phrases = phrases!(words::CRITERIA);
static CRITERIA_ALONE: Phrases = phrases!(words::CRITERIA_ALONE);
static DONE: Phrases = phrases!(words::DONE);
static QUALIFIERS: Phrases = phrases!(words::QUALIFIERS);
static ASIDES: Phrases = phrases!(words::ASIDES);
static ASIDE_QUALIFIERS: Phrases = phrases!(words::ASIDE_QUALIFIERS);
static GROUPS: Phrases = phrases!(words::GROUPS);

/// The meaning of a whole line. Numbering, emoji, a remark in brackets and a translation after a slash are ignored.
pub(super) fn meaning(text: &str) -> Meaning {
    static SEPARATOR: Pattern = pattern!(r"[(（\[/|／&]");
    read(text, &SEPARATOR)
}

/// As `meaning`, for a line that is certainly a label and so may go on, as in "Acceptance criteria: checkout".
pub(super) fn meaning_of_label(text: &str) -> Meaning {
    static SEPARATOR: Pattern = pattern!(r"(?i)[(（\[/|／&:：—–,]| - | for | and ");
    read(text, &SEPARATOR)
}

fn read(text: &str, separator: &Pattern) -> Meaning {
    static DECORATION: Pattern =
        pattern!(r"^\s*(?::[a-z0-9_+-]+:|h[1-6]\.|[IVX]{1,4}\.|[A-Z][.)]|[一二三四五六七八九十]、)|:[a-z_]+:\s*$");
    static WITHDRAWN: Pattern =
        pattern!(r"\b(?:old|original|previous|outdated|obsolete|superseded|deprecated|example|template|not)\b");
    if text.len() > MAX_LABEL_BYTES {
        return Meaning::Unknown;
    }
    let text = DECORATION.replace_all(text, "");
    let whole = key(&text);
    let parts: Vec<String> = separator.split(&text).map(key).filter(|part| !words_of(part).is_empty()).collect();
    let first = parts.first().map(|part| words_of(part)).unwrap_or_default();
    let words = words_of(&whole);
    let announced = parts.iter().chain([&whole]).find_map(|part| announces(&words_of(part)));
    let alone = CRITERIA_ALONE.has(&words) || text.contains('(') && CRITERIA_ALONE.has(&first);
    match announced.or(alone.then_some(Meaning::Criteria)) {
        Some(_) if WITHDRAWN.is_match(&whole) => Meaning::Doubtful,
        Some(meaning) => meaning,
        None if is_aside(&words) || is_aside(&first) => Meaning::Aside,
        None if (1..=3).any(|length| words.windows(length).any(|phrase| ASIDES.has(phrase))) => Meaning::Doubtful,
        None if words.iter().any(|word| GROUPS.has(&[word])) => Meaning::Group,
        None if matches!(words.first(), Some(&("for" | "if" | "on" | "when"))) => Meaning::Group,
        None => Meaning::Unknown,
    }
}

/// The words of a key, without its numbering.
fn words_of(key: &str) -> Vec<&str> {
    key.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ').split_whitespace().collect()
}

fn announces(words: &[&str]) -> Option<Meaning> {
    static DONE_WHEN: Pattern = pattern!(
        r"^(?:(?:this|the|it|we)(?: [a-z]+)? (?:is|are|s|re|will be|can be)|considered|consider this)(?: considered)? ",
        r"(?:done|complete|completed|finished|accepted|closed|resolved) (?:when|once|if)$",
    );
    let qualifiers = words.iter().take_while(|word| QUALIFIERS.has(&[word])).count();
    let core = words.get(qualifiers..).unwrap_or_default();
    let core = core.strip_suffix(&["are"]).or(core.strip_suffix(&["checklist"])).unwrap_or(core);
    // A translation may follow with nothing between, as in "验收标准 Acceptance Criteria".
    let translated = || (1..words.len()).any(|at| CRITERIA.has(&words[..at]) && CRITERIA.has(&words[at..]));
    if CRITERIA.has(words) || CRITERIA.has(core) || translated() || DONE_WHEN.is_match(&words.join(" ")) {
        Some(Meaning::Criteria)
    } else {
        DONE.has(core).then_some(Meaning::Done)
    }
}

fn is_aside(words: &[&str]) -> bool {
    let is_qualifier = |word: &&str| ASIDE_QUALIFIERS.has(&[word]) || ASIDES.has(&[word]);
    (1..=words.len().min(4)).any(|length| {
        (0..=words.len() - length).any(|start| {
            ASIDES.has(&words[start..start + length])
                && words[..start].iter().chain(&words[start + length..]).all(is_qualifier)
        })
    })
}

/// The label that opens a line such as "Out of scope: printing", and the rest of that line.
pub(super) fn leading(text: &str) -> Option<(Meaning, &str, &str)> {
    let (label, rest) = text.split_once([':', '：'])?;
    (!rest.trim().is_empty()).then_some((meaning(label), label, rest.trim_start()))
}
