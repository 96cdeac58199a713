//! Makes one item of each Given/When/Then scenario, with its title, its examples and the background before it.

use agent_build_core::text::single_spaced;

use super::dialect::{DIALECTS, Dialect, Role};
use super::line::{Kind, Line, Marker, Rank};
use super::{dialect, marker};

/// A background is repeated in every scenario, so a longer one is left unread.
const MAX_BACKGROUND_BYTES: usize = 1000;
const LANGUAGES: [&str; 9] = ["", "gherkin", "feature", "cucumber", "text", "txt", "plain", "plaintext", "bdd"];

pub(super) fn join_scenarios(lines: Vec<Line>) -> Vec<Line> {
    let lines: Vec<Line> = lines.into_iter().flat_map(unfenced).collect();
    let mut joined = Vec::new();
    let mut background = Line::default();
    let mut rest = lines.as_slice();
    while let [first, following @ ..] = rest {
        let can_title = first.kind != Kind::Item
            || (first.bold || first.text.contains([':', '：']))
                && !DIALECTS.iter().any(|dialect| dialect.has_then(&first.key));
        let is_background = can_title && dialect::is_background(&first.key);
        let titled = is_background || can_title && dialect::is_scenario_title(&first.key);
        let run = longest_run(if titled { following } else { rest }, titled);
        let (taken, after) = rest.split_at((run.length + usize::from(titled)).max(1));
        if is_background && run.length > 0 && !run.then && starts_scenario(after) {
            background = scenario(Line::default(), taken);
            if background.text.len() > MAX_BACKGROUND_BYTES {
                background = Line::default();
                joined.push(Line::of(Kind::Step));
            }
        } else if is_background {
            joined.push(first.clone());
            rest = following;
            continue;
        } else if run.then || titled && run.length > 0 {
            joined.push(scenario(background.clone(), taken));
        } else {
            if matches!(first.kind, Kind::Label(Rank::Heading(_))) {
                background = Line::default();
            }
            joined.extend_from_slice(taken);
        }
        rest = after;
    }
    joined
}

fn starts_scenario(lines: &[Line]) -> bool {
    lines.first().is_some_and(|line| dialect::is_scenario_title(&line.key))
}

/// The lines of a code block that holds Gherkin. Any other code is a sample and gives none.
fn unfenced(line: Line) -> Vec<Line> {
    let Kind::Code { language, body } = &line.kind else { return vec![line] };
    if !LANGUAGES.contains(&language.as_str()) {
        return Vec::new();
    }
    let texts = body.lines().map(single_spaced).filter(|text| !text.is_empty() && !text.starts_with(['#', '@']));
    let mut steps = Vec::new();
    let mut in_description = false;
    for (index, text) in texts.enumerate() {
        let step =
            Line { indent: line.indent, glued: true, ..Line::of(Kind::Step) }.with_text(marker::split(&text).text);
        let is_feature = dialect::is_feature(&step.key) && text.contains([':', '：']);
        let is_title = dialect::is_scenario_title(&step.key) || dialect::is_background(&step.key);
        let is_keyword = is_title || dialect::starts_step(&step.key);
        if index == 0 && !is_feature && !is_keyword && !matches!(language.as_str(), "gherkin" | "feature") {
            return Vec::new();
        }
        in_description = is_feature || in_description && !is_keyword;
        if !in_description {
            steps.push(Line { glued: !is_title && index > 0, ..step });
        }
    }
    steps
}

#[derive(Default)]
struct Run {
    length: usize,
    given: bool,
    when: bool,
    then: bool,
}

fn longest_run(lines: &[Line], titled: bool) -> Run {
    DIALECTS
        .iter()
        .map(|dialect| run(lines, titled, dialect))
        .max_by_key(|run| (run.length, run.then))
        .unwrap_or_default()
}

/// The steps at the start of `lines` that can belong to one scenario.
fn run(lines: &[Line], titled: bool, dialect: &Dialect) -> Run {
    let mut run = Run::default();
    // A keyword alone on its line owns the list below it.
    let mut owns_list = false;
    for (index, line) in lines.iter().enumerate() {
        let is_text = matches!(line.kind, Kind::Prose | Kind::Item | Kind::Step);
        let step = dialect.step(&line.key).filter(|(_, rest)| is_text || rest.is_empty());
        let Some((role, rest)) = step else {
            let before_table = matches!(lines.get(index + 1), Some(Line { kind: Kind::Table(_), .. }));
            let continues = match line.kind {
                _ if index == 0 || dialect::is_scenario_title(&line.key) => false,
                Kind::Prose | Kind::Step => line.glued || owns_list && !run.then,
                Kind::Item => owns_list || lines[0].kind == Kind::Item && line.is_nested_under(lines[0].indent),
                Kind::Table(_) => true,
                _ => before_table && dialect::is_examples(&line.key),
            };
            if !continues {
                break;
            }
            run.length += 1;
            continue;
        };
        let opens = matches!(role, Role::Given | Role::When);
        let whole = opens && dialect.has_then(&line.key);
        let is_item = line.kind == Kind::Item && !line.is_nested_under(lines[0].indent);
        let belongs = match role {
            _ if index == 0 => opens,
            Role::Given => !(run.when || run.then || whole),
            Role::When if run.then => !whole && (titled || run.given),
            Role::When => !(is_item && (whole || run.when && !titled)),
            Role::Then | Role::And => true,
        };
        if !belongs {
            break;
        }
        owns_list = rest.is_empty();
        run.length += 1;
        run.given |= role == Role::Given;
        run.when |= role == Role::When;
        run.then |= role == Role::Then || whole;
    }
    run
}

fn scenario(mut joined: Line, lines: &[Line]) -> Line {
    for line in lines {
        if let Kind::Table(rows) = &line.kind {
            for row in rows {
                joined.append(&Line::default().with_text(&format!("| {} |", row.join(" | "))));
            }
        }
        joined.append(line);
    }
    let (indent, boxed) = lines.first().map_or((0, false), |first| (first.indent, first.boxed));
    Line { kind: Kind::Item, marker: Some(Marker::Scenario), indent, boxed, ..joined }
}
