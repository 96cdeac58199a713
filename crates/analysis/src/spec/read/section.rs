//! Finds where criteria start and end, and notices when that is not clear.

use agent_build_core::pattern;
use agent_build_core::text::Pattern;

use super::label::Meaning;
use super::line::{Kind, Line, Marker, Rank};
use super::{Unsure, dialect, filler, label, table};

static INTRODUCES: Pattern = pattern!(r"\b(?:following|these|below|above|each|all of)\b");
static ALSO_A_FEATURE: Pattern =
    pattern!(r"^(?:comments|links|logs?|files|labels|attachments|environment|priority|resources|summary|changes)$");
static DEMANDS: Pattern = pattern!(r"\b(?:must|shall|should|needs to|has to|debe|deve|doit|muss|должен|должна)\b");

/// The items of each criteria section.
pub(super) fn criteria_sections(lines: Vec<Line>) -> Result<Vec<Vec<Line>>, Unsure> {
    let mut sections: Vec<Section> = Vec::new();
    let mut open: Option<Section> = None;
    for line in lines {
        let meaning =
            if let Kind::Label(_) = line.kind { label::meaning_of_label(&line.text) } else { Meaning::Unknown };
        if open.as_mut().is_some_and(|section| section.take(&line, meaning) == Flow::Inside) {
            continue;
        }
        sections.extend(open.take());
        if let (Kind::Label(rank), Meaning::Criteria | Meaning::Done) = (line.kind, meaning) {
            open = Some(Section::new(rank, meaning));
        }
    }
    sections.extend(open);
    if sections.iter().any(|section| section.meaning == Meaning::Criteria) {
        sections.retain(|section| section.meaning == Meaning::Criteria);
    }
    sections.into_iter().map(Section::finish).collect()
}

#[derive(PartialEq)]
enum Flow {
    Inside,
    Ended,
}

/// How the next item is to be taken, given what came since the last.
#[derive(Clone, Copy, PartialEq)]
enum Expect {
    Criterion,
    /// After a break in the list: a criterion if it is marked as the last one was.
    SameStyle,
    /// After a rule, which usually ends the section.
    End,
    /// It could be a criterion or not.
    Anything,
    /// Under a label of this rank that announces something else.
    Aside(Rank),
}

struct Section {
    rank: Rank,
    meaning: Meaning,
    items: Vec<Line>,
    expect: Expect,
    /// The rank of the sub-label that the section began with, if it did.
    groups: Option<Rank>,
    /// Whether the current group has items, and whether it has text that may state criteria in another form.
    group_has_items: bool,
    group_has_prose: bool,
    /// What to expect again after each `<details>` that is open inside the section.
    details: Vec<Expect>,
    unsure: bool,
}

impl Section {
    fn new(rank: Rank, meaning: Meaning) -> Self {
        Self {
            rank,
            meaning,
            items: Vec::new(),
            expect: Expect::Criterion,
            groups: None,
            group_has_items: false,
            group_has_prose: false,
            details: Vec::new(),
            unsure: false,
        }
    }

    fn take(&mut self, line: &Line, meaning: Meaning) -> Flow {
        if let (Rank::Parent(indent), Kind::Item | Kind::Prose | Kind::Label(_)) = (self.rank, &line.kind)
            && !line.is_nested_under(indent)
        {
            return Flow::Ended;
        }
        match &line.kind {
            Kind::Label(rank) => return self.label(line, *rank, meaning),
            Kind::DetailsStart => self.details.push(self.expect),
            Kind::DetailsEnd => match self.details.pop() {
                Some(expect) => self.expect = expect,
                None => return Flow::Ended,
            },
            Kind::Item => self.item(line.clone()),
            _ if matches!(self.expect, Expect::Aside(_)) => {}
            Kind::Rule if !self.items.is_empty() => self.expect = Expect::End,
            Kind::Prose if self.expect == Expect::End => return Flow::Ended,
            Kind::Prose => self.prose(line),
            Kind::Table(rows) => match table::criteria(rows, self.group_has_items) {
                Some(texts) => texts.iter().for_each(|text| self.item(Line::of(Kind::Item).with_text(text))),
                None => self.unsure |= !self.group_has_items,
            },
            Kind::Step => self.unsure = true,
            Kind::Rule | Kind::Code { .. } => {}
        }
        Flow::Inside
    }

    fn label(&mut self, line: &Line, rank: Rank, meaning: Meaning) -> Flow {
        let is_heading = matches!(rank, Rank::Heading(_));
        let is_first = self.items.is_empty() && self.expect == Expect::Criterion;
        let is_below = rank > self.rank || !self.details.is_empty() && (rank == Rank::Summary || !is_heading);
        let is_group = self.groups == Some(rank) || is_first && !is_heading;
        if matches!(meaning, Meaning::Criteria | Meaning::Done) {
            if !is_below
                || self.meaning == Meaning::Done && meaning == Meaning::Criteria
                || self.items.is_empty() && is_heading
            {
                return Flow::Ended;
            }
        } else if !is_below {
            // Only among labels of one style can a group look like the next section.
            let is_peer = !is_heading && self.rank >= Rank::Bold && !matches!(self.expect, Expect::Aside(_));
            if !is_peer || meaning == Meaning::Aside || !(is_group || meaning == Meaning::Group) {
                return Flow::Ended;
            }
        } else if self.expect == Expect::End && !is_heading && !is_group && meaning != Meaning::Group {
            return Flow::Ended;
        }

        let is_plain = |item: &Line| !item.boxed && item.marker != Some(Marker::Scenario);
        let after_plain_list = self.groups.is_none() && self.items.last().is_some_and(is_plain);
        self.expect = match (self.expect, meaning) {
            _ if meaning == self.meaning => Expect::Criterion,
            (Expect::Aside(aside), _) if rank > aside || rank == Rank::Summary => return Flow::Inside,
            (_, Meaning::Aside) if self.groups == Some(rank) && ALSO_A_FEATURE.is_match(&line.key) => Expect::Anything,
            (_, Meaning::Aside | Meaning::Done) => Expect::Aside(rank),
            (Expect::Aside(_), _) if !is_heading => Expect::Anything,
            (_, Meaning::Doubtful) if !INTRODUCES.is_match(&line.key) || !is_first => Expect::Anything,
            (_, Meaning::Unknown) if rank == Rank::Summary && !is_group => Expect::Anything,
            // Plain bullets under a new name could be anything, where more boxes are likely more criteria.
            (_, Meaning::Unknown) if rank <= Rank::Bold && after_plain_list => Expect::Anything,
            (_, Meaning::Unknown) if !is_group => Expect::SameStyle,
            _ => Expect::Criterion,
        };
        let is_name = rank != Rank::Plain || line.word_count() <= 3 && !DEMANDS.is_match(&line.key);
        if is_first && is_name && self.expect != Expect::Aside(rank) {
            self.groups.get_or_insert(rank);
            self.group_has_prose = false;
        }
        if is_heading || self.groups == Some(rank) {
            self.end_group();
        }
        Flow::Inside
    }

    fn item(&mut self, line: Line) {
        let stands_out = matches!(line.marker, Some(Marker::Scenario | Marker::Id));
        let style = |line: &Line| (line.marker, line.boxed);
        match self.expect {
            _ if filler::is_pledge(&line.key) => return,
            Expect::Aside(rank) => return self.unsure |= stands_out && rank >= Rank::Bold,
            Expect::Anything => self.unsure = true,
            Expect::End => self.unsure |= !stands_out,
            Expect::SameStyle if !stands_out => {
                let outermost = self.items.first().into_iter().chain(self.items.last());
                self.unsure |= !self.items.is_empty() && outermost.into_iter().all(|item| style(item) != style(&line));
            }
            Expect::SameStyle | Expect::Criterion => {}
        }
        (self.expect, self.group_has_items) = (Expect::Criterion, true);
        self.items.push(line);
    }

    fn prose(&mut self, line: &Line) {
        if filler::is_filler(&line.text) {
            return;
        }
        // An item's text goes on after a code sample.
        if self.items.first().is_some_and(|item| line.is_nested_under(item.indent)) {
            if let Some(item) = self.items.last_mut()
                && self.details.is_empty()
            {
                item.append(line);
            }
            return;
        }
        if matches!(label::leading(&line.text), Some((Meaning::Aside, ..))) {
            let is_note = filler::is_note(&line.text) && !line.key.starts_with("out") || self.items.is_empty();
            self.expect = if is_note && self.expect != Expect::Anything { Expect::SameStyle } else { Expect::Anything };
            return;
        }
        // A box in prose is an item whose marker was not recognised.
        self.unsure |= line.text.contains("[ ]") || line.text.contains("[x]");
        if !line.ends_with_colon() && !INTRODUCES.is_match(&line.key) {
            let may_be_criterion = DEMANDS.is_match(&line.key) || dialect::starts_step(&line.key);
            self.unsure |= may_be_criterion && self.expect != Expect::Anything;
            self.group_has_prose = true;
        }
        if self.expect == Expect::Criterion {
            self.expect = Expect::SameStyle;
        }
    }

    /// Reading the groups that are lists and skipping one that is prose would give a partial spec.
    fn end_group(&mut self) {
        let only_prose = self.group_has_prose && !self.group_has_items;
        self.unsure |= only_prose && (self.groups.is_some() || self.items.is_empty());
        (self.group_has_items, self.group_has_prose) = (false, false);
    }

    fn finish(mut self) -> Result<Vec<Line>, Unsure> {
        self.end_group();
        if self.unsure { Err(Unsure) } else { Ok(self.items) }
    }
}
