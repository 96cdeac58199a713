//! What implementers learn about a repository: which of it is kept, what is the same, and what is worth showing. Pure.

use std::collections::BTreeSet;

use agent_build_core::outline::TaskId;
use agent_build_core::text::Pattern;
use agent_build_core::{Insight, pattern};
use serde::{Deserialize, Serialize};

use crate::{secrets, spec};

pub const PER_REPORT: usize = 5;
pub const PER_REPOSITORY: usize = 500;
pub const PER_PROMPT: usize = 5;
const MAX_CHARS: usize = 1_500;
const MAX_TAGS: usize = 8;
const MAX_TAG_CHARS: usize = 40;
const MAX_TERMS: usize = 100;

/// The share of their words that two wordings of one insight have in common.
const NEAR: f64 = 0.7;

const NEGATIONS: &str = "no not never without avoid don dont doesn cannot isn";
const FILLERS: &str = "a an and any are as at be been but by can do does each for from has have how if in into is it its \
                       must of on once only or should so t than that the their them then there these they this to was \
                       we were what when where which will with would you your";

/// An insight that waits for the work that it came from to be approved.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pending {
    pub insight: Insight,
    /// `None` for the work as a whole.
    pub task: Option<TaskId>,
    pub is_from_polish: bool,
}

/// `None` for what is empty or too long, and for what may hold a secret.
pub fn checked(content: &str, steps: &[String], tags: &[String]) -> Option<Insight> {
    let content = spec::without_invisible(content);
    let (lead, steps) = match steps {
        [] => procedure(&content),
        steps => (content.as_str(), steps.iter().map(|step| STEP_MARK.replace(step, "").into()).collect()),
    };
    let steps = steps.iter().map(|step| one_line(step)).filter(|step| !step.is_empty());
    let steps = (1..).zip(steps).map(|(number, step)| format!("\n{number}. {step}"));
    let content: String = [one_line(lead)].into_iter().chain(steps).collect();
    let is_fit = words(&content).next().is_some() && content.chars().count() <= MAX_CHARS;
    let is_safe = || !fit_tags(tags).chain([content.clone()]).any(|text| secrets::might_be_in(&text));
    (is_fit && is_safe()).then(|| tagged(Insight { content: content.trim().into(), tags: Vec::new() }, tags))
}

pub fn tagged(mut insight: Insight, tags: &[String]) -> Insight {
    for tag in fit_tags(tags).map(|tag| tag.to_lowercase()) {
        if insight.tags.len() < MAX_TAGS && !insight.tags.contains(&tag) {
            insight.tags.push(tag);
        }
    }
    insight
}

/// Advice and its opposite differ by one word, so that word always counts.
pub fn is_near(insight: &Insight, other: &Insight) -> bool {
    let gist = |insight: &Insight| {
        words(&CONTRACTED_NOT.replace_all(&insight.content, " not")).map(stem).collect::<BTreeSet<String>>()
    };
    let (own, others) = (gist(insight), gist(other));
    let is_negative = |gist: &BTreeSet<String>| NEGATIONS.split(' ').any(|word| gist.contains(word));
    let shared = own.intersection(&others).count() as f64 / own.union(&others).count().max(1) as f64;
    shared >= NEAR && is_negative(&own) == is_negative(&others)
}

/// What the database indexes. It is cut into words here, so that both databases see the same ones.
pub fn searchable(insight: &Insight) -> String {
    insight.tags.iter().chain([&insight.content]).flat_map(|text| words(text)).collect::<Vec<_>>().join(" ")
}

/// How the tasks that were shown an insight ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Score {
    pub done: u32,
    pub failed: u32,
}

impl Score {
    /// From 0 to 1, and a half for one that was never tried.
    pub fn value(self) -> f64 {
        (f64::from(self.done) + 1.0) / (f64::from(self.done) + f64::from(self.failed) + 2.0)
    }

    /// Tasks fail for many reasons, so it takes several.
    pub fn is_unhelpful(self) -> bool {
        self.failed >= 3 && self.failed > self.done.saturating_mul(2)
    }
}

/// The first distinct words of `texts` that are worth searching for. They hold only letters and digits.
pub fn terms<'a>(texts: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    let is_telling = |word: &String| word.len() > 1 && word.len() <= 64 && !is_among(word, NEGATIONS);
    texts
        .into_iter()
        .flat_map(words)
        .filter(is_telling)
        .filter(|word| seen.insert(word.clone()))
        .take(MAX_TERMS)
        .collect()
}

/// The few to show, out of those that a search found, the most relevant first.
pub fn best<T>(found: Vec<T>, score: impl Fn(&T) -> Score) -> Vec<T> {
    let weigh = |(place, one): (u32, T)| (score(&one).value() / f64::from(place + 5), one);
    let mut weighed: Vec<(f64, T)> = (0..).zip(found).map(weigh).collect();
    weighed.sort_by(|one, other| other.0.total_cmp(&one.0));
    weighed.into_iter().take(PER_PROMPT).map(|(_, one)| one).collect()
}

static CONTRACTED_NOT: Pattern = pattern!("(?i)n['’]t");
static STEP_MARK: Pattern = pattern!(r"(?m)^\s*(?:[0-9]{1,2}[.)]|[-*])\s+");

/// What leads in, and the steps, where `content` lists some: line by line, or numbered from 1 within a line.
fn procedure(content: &str) -> (&str, Vec<String>) {
    static NUMBER: Pattern = pattern!(r"(?:^|\s)\(?([0-9]{1,2})[.)]\s");
    let mut marks: Vec<regex::Match> = STEP_MARK.find_iter(content).collect();
    if marks.len() < 2 {
        marks.clear();
        for found in NUMBER.captures_iter(content) {
            if found[1].parse() == Ok(marks.len() + 1) {
                marks.push(found.get_match());
            }
        }
    }
    let [first, _, ..] = marks[..] else { return (content, Vec::new()) };
    let ends = marks.iter().skip(1).map(regex::Match::start).chain([content.len()]);
    let steps =
        marks.iter().zip(ends).map(|(mark, end)| content[mark.end()..end].trim_end_matches([' ', ',', ';']).into());
    (&content[..first.start()], steps.collect())
}

fn fit_tags(tags: &[String]) -> impl Iterator<Item = String> {
    let all = tags.iter().flat_map(|tag| tag.split(',')).map(one_line);
    all.filter(|tag| (1..=MAX_TAG_CHARS).contains(&tag.chars().count()))
}

fn one_line(text: &str) -> String {
    let text = spec::without_invisible(text);
    text.split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

fn words(text: &str) -> impl Iterator<Item = String> {
    let all = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    all.map(str::to_lowercase).filter(|word| word.chars().all(char::is_alphanumeric) && !is_among(word, FILLERS))
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

fn stem(word: String) -> String {
    word.strip_suffix('s').filter(|stem| stem.len() > 2).map_or(word.clone(), String::from)
}

#[cfg(test)]
mod tests;
