//! What stands above a box: headings, lines that serve as headings, and bullets without a box.

use std::ops::Range;

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, single_spaced};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::marks::unmarked;

/// The heading of the tasks that a build added.
pub const ADDED: &str = "Added during the build";
const MAX_HEADING_CHARS: usize = 120;
/// The ranks below those of real headings.
const LABEL: usize = 7;
const BULLET: usize = 8;
const MAX_RANK: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    Tasks,
    Criteria,
    /// Non-goals, open questions and the like.
    Aside,
    Added,
}

#[derive(Clone, Default, PartialEq)]
pub struct Section {
    pub role: Option<Role>,
    pub phase: Option<String>,
}

#[derive(Default)]
pub struct Sections {
    pub title: Option<String>,
    /// Each with the offset at which it begins.
    starts: Vec<(usize, Section)>,
    /// Each with its rank.
    open: Vec<(usize, Section)>,
}

impl Sections {
    pub fn of(source: &str) -> Self {
        static LABEL_LINE: Pattern = pattern!(r"^(?:(\*\*[^*]+\*\*|__[^_]+__):?|[^.:]+:)$");
        let events = || Parser::new_ext(source, Options::ENABLE_TASKLISTS).into_offset_iter();
        let is_top = |event: &Event| matches!(event, Event::Start(Tag::Heading { level, .. }) if *level as usize == 1);
        let tops = events().filter(|(event, _)| is_top(event)).count();
        let (mut sections, mut depth) = (Self::default(), 0_usize);
        // Under a label such as "Open questions:" between tasks: whether the first item of its list has a box.
        let (mut has_boxes, mut interlude) = (false, None::<Option<bool>>);
        for (event, range) in events() {
            let line = || first_line(source, &range);
            match event {
                Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
                    (has_boxes, interlude) = (false, None);
                    let (text, is_first) = (words(line()), sections.starts.is_empty());
                    let is_title = is_first && level as usize == 1 && (tops == 1 || role(&text).is_none());
                    if is_title && !is_generic(&text) {
                        sections.title = Some(text.clone()).filter(|text| !text.is_empty());
                    }
                    // A title such as "Success criteria editor" or "Later" says nothing of the boxes below.
                    let role = role(&text).filter(|role| !is_title || *role != Role::Aside);
                    sections.enter(range.start, level as usize, role, (!is_title).then_some(text));
                }
                Event::Start(Tag::Paragraph) if depth == 0 => {
                    let last = source[range.clone()].trim_end().lines().next_back().unwrap_or_default().trim();
                    if let Some(label) = LABEL_LINE.captures(last) {
                        let (text, is_bold) = (words(last), label.get(1).is_some());
                        let role = role(&text);
                        interlude = (has_boxes && matches!(role, Some(Role::Criteria | Role::Aside))).then_some(None);
                        sections.enter(range.start, LABEL, role, (is_bold || role.is_some()).then_some(text));
                    }
                }
                Event::Start(Tag::Item) => {
                    static PLAIN: Pattern = pattern!(r"^\s*(?:[-*+]|[0-9]+[.)])\s+([^\[\s].*)");
                    if depth == 0 {
                        let (is_boxed, before) = (!PLAIN.is_match(line()), &source[..range.start]);
                        let follows_gap = before[before.trim_end().len()..].matches('\n').count() > 1;
                        has_boxes |= is_boxed;
                        interlude = match interlude {
                            Some(None) => Some(Some(is_boxed)),
                            Some(Some(began_boxed)) if is_boxed && (follows_gap || !began_boxed) => {
                                sections.open.retain(|(rank, _)| *rank < LABEL);
                                None
                            }
                            other => other,
                        };
                    }
                    if BULLET + depth < MAX_RANK {
                        let text = PLAIN.captures(line()).map(|found| words(&found[1]));
                        sections.enter(range.start, BULLET + depth, text.as_deref().and_then(role), text);
                    }
                    depth += 1;
                }
                Event::Start(Tag::BlockQuote(_)) => depth += 1,
                Event::End(TagEnd::Item | TagEnd::BlockQuote(_)) => depth -= 1,
                _ => {}
            }
        }
        sections
    }

    pub fn at(&self, offset: usize) -> Section {
        let begun = &self.starts[..self.starts.partition_point(|(start, _)| *start <= offset)];
        begun.last().map(|(_, section)| section.clone()).unwrap_or_default()
    }

    fn enter(&mut self, start: usize, rank: usize, role: Option<Role>, name: Option<String>) {
        self.open.retain(|(open, _)| *open < rank);
        let outer = self.open.last().map(|(_, section)| section.clone()).unwrap_or_default();
        let is_phase =
            |name: &String| !name.is_empty() && !is_generic(name) && matches!(role, None | Some(Role::Tasks));
        let role = match (outer.role, role) {
            // "Phase 2" under "Out of scope" is still out of scope.
            (Some(Role::Aside | Role::Criteria), Some(Role::Tasks)) if !name.as_deref().is_some_and(is_generic) => {
                outer.role
            }
            _ => role.or(outer.role),
        };
        let phase = if role != Some(Role::Added) { name.filter(is_phase).or(outer.phase) } else { None };
        self.open.push((rank, Section { role, phase: phase.clone() }));
        self.starts.push((start, Section { role, phase }));
    }
}

fn first_line<'a>(source: &'a str, range: &Range<usize>) -> &'a str {
    let text = source[range.clone()].trim_start();
    let text = &text[..text.floor_char_boundary(4 * MAX_HEADING_CHARS)];
    text.lines().next().unwrap_or_default()
}

fn words(line: &str) -> String {
    let text = single_spaced(&unmarked(line).replace("**", ""));
    let text = text.trim_start_matches(['#', '_', ' ']).trim_end_matches([':', '_']).trim_end();
    let text = text.rsplit_once(' ').filter(|(_, last)| last.chars().all(|c| c == '#')).map_or(text, |(text, _)| text);
    text.chars().take(MAX_HEADING_CHARS).collect()
}

/// Lower-case words, without numbering, emoji or a remark in brackets.
fn key(heading: &str) -> String {
    static NOISE: Pattern = pattern!(r"\([^)]*\)|:[a-z_]+:|[^\p{L}\p{N}]");
    single_spaced(&NOISE.replace_all(&heading.to_lowercase(), " "))
        .trim_start_matches(|c: char| c.is_numeric() || c == ' ')
        .into()
}

fn is_generic(heading: &str) -> bool {
    static TASKS: Pattern = pattern!(
        r"^(?:(?:implementation|development|engineering|technical|execution|action|work|build|open|remaining|next) )?",
        r"(?:(?:sub ?)?tasks?|to ?dos?|plan|steps|checklist|items|implementation|work|milestones|phases|roadmap|breakdown)",
        r"(?: (?:list|breakdown|checklist))?$",
    );
    TASKS.is_match(&key(heading))
}

fn role(heading: &str) -> Option<Role> {
    static STAGE: Pattern =
        pattern!(r"^(?:phase|step|stage|milestone|sprint|task) (?:[0-9]+|[a-z]|[ivx]+)\b|\btasks$|^tasks for ");
    static CRITERIA: Pattern = pattern!(
        r"^(?:(?:acceptance|success|exit|completion) criteria(?: for .*)?|acceptance(?: tests| checklist)?|",
        r"definition of done|dod|done when)$",
    );
    static ASIDE: Pattern = pattern!(
        r"^(?:out of scope|not in scope|non ?goals?|open questions|won t do|",
        r"future (?:work|ideas|tasks|enhancements|improvements|considerations))$",
    );
    match key(heading).as_str() {
        _ if heading == ADDED => Some(Role::Added),
        key if CRITERIA.is_match(key) => Some(Role::Criteria),
        key if ASIDE.is_match(key) => Some(Role::Aside),
        key => (STAGE.is_match(key) || is_generic(heading)).then_some(Role::Tasks),
    }
}
