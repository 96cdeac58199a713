//! Turns nested items into criteria: a nested box is one, a label is none, and a detail joins its parent.

use super::inline::without_struck;
use super::label::Meaning;
use super::line::{Line, Marker};
use super::{Unsure, filler, label};

const MAX_DEPTH: usize = 16;

pub(super) fn criteria(items: Vec<Line>) -> Result<Vec<String>, Unsure> {
    let unstruck = |item: Line| {
        let text = without_struck(&item.text);
        item.with_text(&text)
    };
    let items: Vec<Line> = items.into_iter().map(unstruck).collect();
    let mut texts = Vec::new();
    read(&items, 0, &mut texts)?;
    Ok(texts)
}

fn read(items: &[Line], depth: usize, texts: &mut Vec<String>) -> Result<(), Unsure> {
    if depth > MAX_DEPTH {
        return Err(Unsure);
    }
    let mut rest = items;
    while let [parent, following @ ..] = rest {
        let children;
        (children, rest) =
            following.split_at(following.iter().take_while(|item| item.is_nested_under(parent.indent)).count());
        if filler::is_note(&parent.text) {
            continue;
        }
        if children.is_empty() {
            texts.push(parent.text.clone());
        } else if matches!(label::meaning(&parent.text), Meaning::Aside) {
            // Among plain names, "Tasks" or "Logs" may as well be a part of the product.
            if depth == 0 && !parent.ends_with_colon() && !parent.key.contains(' ') {
                return Err(Unsure);
            }
        } else if are_details(parent, children) {
            texts.push(joined(parent, children));
        } else {
            if !is_label(parent, children) {
                texts.push(parent.text.clone());
            }
            read(children, depth + 1, texts)?;
        }
    }
    Ok(())
}

fn are_details(parent: &Line, children: &[Line]) -> bool {
    let scenarios = children.iter().filter(|child| child.marker == Some(Marker::Scenario)).count();
    if children.iter().any(|child| child.boxed) || scenarios > 1 {
        return false;
    }
    let fragments = children.iter().all(|child| child.starts_lowercase() || child.word_count() <= 2);
    let is_marked =
        parent.boxed || parent.ends_with_colon() || matches!(parent.marker, Some(Marker::Id | Marker::Scenario));
    if parent.text.is_empty() {
        return parent.marker != Some(Marker::Id);
    }
    scenarios == 1 || fragments || is_marked && !is_name(parent)
}

fn is_label(parent: &Line, children: &[Line]) -> bool {
    let heads_boxes = !parent.boxed && children.iter().any(|child| child.boxed);
    parent.ends_with_colon() || is_name(parent) || heads_boxes && parent.word_count() <= 4 && !parent.ends_sentence()
}

fn is_name(item: &Line) -> bool {
    let most_words = match (item.bold, item.boxed) {
        (true, _) => 4,
        (false, false) => 3,
        (false, true) => 2,
    };
    let states =
        item.key.split(' ').any(|word| matches!(word, "is" | "are" | "can" | "must" | "should" | "works" | "when"));
    item.word_count() <= most_words && !item.ends_sentence() && !states
}

/// The details of an item that was struck out go with it.
fn joined(parent: &Line, details: &[Line]) -> String {
    let mut text = parent.text.clone();
    if text.is_empty() {
        return text;
    }
    let details = details.iter().filter(|detail| !detail.text.is_empty() && !filler::is_note(&detail.text));
    for (index, detail) in details.enumerate() {
        let is_punctuated = text.ends_with([':', '：', '.', '。', ',', ';']);
        text.push_str(match index {
            _ if is_punctuated || detail.marker == Some(Marker::Scenario) => " ",
            0 => ": ",
            _ => "; ",
        });
        text.push_str(&detail.text);
    }
    text
}
