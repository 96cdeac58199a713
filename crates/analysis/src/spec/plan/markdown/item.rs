//! One item of a checklist, split into its title, its work and how to verify it.

use std::ops::Range;

use agent_build_core::pattern;
use agent_build_core::text::Pattern;

use super::marks::{place, unmarked};
use crate::spec::checklist::{Boxed, at_margin};

macro_rules! verify_label {
    () => {
        r"[*_]{0,2}(?:verify|verification|acceptance(?: criteria)?|done when)[*_]{0,2}\s?[:：](?:\*\*|__|[*_]\s)?\s*"
    };
}

static VERIFY_LINE: Pattern = pattern!(r"(?i)^\s*(?<bullet>(?:[-*+]|[0-9]+[.)])\s+(?:\[[ x]\]\s+)?)?", verify_label!());
static BULLET: Pattern = pattern!(r"^\s*(?:[-*+]|[0-9]+[.)])\s+(?:\[[ x]\]\s+)?");

pub struct Item {
    pub is_ticked: bool,
    /// The inside of its box, in the file as it was saved. A story has those of all its criteria.
    pub places: Vec<Range<usize>>,
    pub title: String,
    pub work: String,
    pub verify: String,
    pub source: Option<String>,
    pub children: Vec<Item>,
}

/// A "Verify:" line whose text may go on below.
struct Label {
    indent: usize,
    /// With no bullet and no text of its own, it owns a list at its own indent too.
    is_bare: bool,
}

impl Item {
    /// `None` for a box with no text, as templates leave them.
    pub fn new(source: &str, boxed: &Boxed) -> Option<Self> {
        let text = source.get(boxed.text.clone())?;
        let mut lines = text.split_inclusive('\n');
        let first = lines.next()?;
        let (mut work, mut verify, mut children) = (String::new(), Vec::new(), Vec::new());
        let (mut end, mut child_end) = (boxed.text.start + first.len(), 0);
        let (mut nested, mut label, mut is_fenced) = (boxed.children.iter().peekable(), None::<Label>, false);
        for line in lines {
            let indent = line.len() - line.trim_start().len();
            let content = end + indent;
            end += line.len();
            let child = nested.next_if(|child| child.text.start <= end);
            if content < child_end && child.is_none() {
                continue;
            }
            let line = unmarked(line);
            let is_blank = line.trim().is_empty();
            let goes_on = |label: &Label| {
                let is_level = indent == label.indent && label.is_bare == BULLET.is_match(&line);
                indent > label.indent
                    || is_level && (label.is_bare || line.trim_start().starts_with(char::is_lowercase))
            };
            label = label.filter(|label| is_blank || goes_on(label));
            is_fenced ^= ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
            if label.is_some() {
                verify.push(BULLET.replace(&line, "").trim().to_owned());
            } else if let Some(found) = VERIFY_LINE.captures(&line)
                && !is_fenced
            {
                let rest = line[found.get_match().end()..].trim();
                label = Some(Label { indent, is_bare: rest.is_empty() && found.name("bullet").is_none() });
                verify.push(rest.to_owned());
            } else if let Some(child) = child {
                child_end = child.text.end;
                children.extend(Self::new(source, child));
            } else {
                work += &line;
            }
        }
        let (line, tag) = without_tag(&unmarked(first));
        let (line, work) = unwrapped(line, &work);
        let (title, trailing) = without_verify(&line);
        verify.insert(0, trailing.into());
        verify.extend(paragraph_after(source, boxed));
        verify.retain(|line| !line.is_empty());
        let mut work = at_margin(&format!("\n{work}"));
        // With nothing open under it, an open box stands for work of its own.
        if !boxed.is_ticked && children.iter().all(|child: &Self| child.is_ticked) {
            work.extend(children.drain(..).map(|child| format!("\nDone already: {}", child.title)));
        }
        let is_empty = title.is_empty() && work.is_empty() && children.is_empty();
        let (is_ticked, title, verify) = (boxed.is_ticked, title.into(), verify.join("\n"));
        let places = place(first).into_iter().collect();
        (!is_empty).then_some(Self { is_ticked, places, title, work, verify, source: tag, children })
    }

    /// One task for a heading whose only boxes are its `criteria`.
    pub fn story(title: String, criteria: &[Self]) -> Self {
        let all: Vec<&Self> = criteria.iter().flat_map(Self::family).collect();
        Self {
            is_ticked: criteria.iter().all(|item| item.is_ticked),
            places: all.iter().filter(|item| !item.is_ticked).flat_map(|item| item.places.clone()).collect(),
            title,
            work: String::new(),
            verify: all.iter().map(|item| item.text()).collect::<Vec<_>>().join("\n"),
            source: None,
            children: Vec::new(),
        }
    }

    /// Itself, and all under it.
    pub fn family(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.children.iter().flat_map(Self::family)).collect()
    }

    /// All that it says, but for its children.
    pub fn text(&self) -> String {
        let verify = if self.verify.is_empty() { String::new() } else { format!("Verify: {}", self.verify) };
        [self.title.as_str(), &self.work, &verify]
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join("\n")
    }
}

pub fn tag(source: &str) -> String {
    format!("_(source: {})_", slug::slugify(source))
}

fn without_tag(line: &str) -> (String, Option<String>) {
    static TAG: Pattern = pattern!(r"^(.*) [_*]\(source: ([a-z0-9-]*)\)[_*]$");
    TAG.captures(line.trim()).map_or((line.trim().into(), None), |found| (found[1].into(), Some(found[2].into())))
}

/// Joins the lines of a first sentence that was wrapped.
fn unwrapped(mut title: String, mut work: &str) -> (String, &str) {
    while !title.ends_with(['.', ':', '!', '?']) {
        let (line, rest) = work.split_once('\n').unwrap_or((work, ""));
        if !line.trim_start().starts_with(char::is_lowercase) {
            break;
        }
        title.extend([" ", line.trim()]);
        work = rest;
    }
    (title, work)
}

fn without_verify(line: &str) -> (&str, &str) {
    static TRAILING: Pattern = pattern!(r"(?i)(?:[.;,]\s+|\s+[-–—|]+\s+|\s+(?<bracket>\()|\s+(?-i:(?<bare>[*_VAD])))");
    static LABEL: Pattern = pattern!(r"(?i)^", verify_label!());
    let (mut counted, mut backticks) = (0, 0);
    let split = TRAILING.captures_iter(line).find_map(|gap| {
        let (head, start) =
            (&line[..gap.get_match().start()], gap.name("bare").map_or(gap.get_match().end(), |bare| bare.start()));
        let rest = &line[start + LABEL.find(&line[start..])?.end()..];
        let rest = gap.name("bracket").and_then(|_| rest.strip_suffix(')')).unwrap_or(rest);
        backticks += head[counted..].matches('`').count();
        counted = head.len();
        (!rest.is_empty() && backticks % 2 == 0).then_some((head, rest))
    });
    split.unwrap_or((line, ""))
}

/// A "Verify:" paragraph at the margin, just below the item.
fn paragraph_after(source: &str, boxed: &Boxed) -> Option<String> {
    static PARAGRAPH: Pattern = pattern!(r"(?i)\A\n*", verify_label!());
    let rest = source.get(boxed.text.end..)?;
    let label = PARAGRAPH.find(rest).filter(|label| !label.as_str().trim_start().contains('\n'))?;
    let lines = rest[label.end()..]
        .lines()
        .take_while(|line| !line.trim().is_empty() && !line.starts_with('#') && !BULLET.is_match(line));
    Some(lines.collect::<Vec<_>>().join(" "))
}
