//! Rust's tests that share a file with the code that they test.

use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};

use super::FileChange;
use super::code::Shape;
use super::outline::{Inline, SourceOutline};

/// The lines that are inline test code.
pub fn test_lines(path: &str, text: &str) -> Vec<RangeInclusive<u32>> {
    let Some(SourceOutline { code, inline, is_whole, .. }) = SourceOutline::new(path, text) else { return Vec::new() };
    if is_whole && !super::is_test_file(path) {
        return vec![1..=code.line(code.tokens.len().saturating_sub(1))];
    }
    inline.iter().map(|inline| code.line(inline.span.start)..=code.line(inline.span.end - 1)).collect()
}

/// The old code with the new inline tests: exactly `after` when no other code changed. None when the inline tests
/// are as they were, or the file is new or removed.
pub fn with_new_tests(change: &FileChange) -> Option<String> {
    let (Some(old), Some(new)) = change.outlines() else { return None };
    if new.is_whole {
        let is_changed_source = !super::is_test_file(&change.path) && change.is_real();
        return if is_changed_source { change.after.clone() } else { None };
    }
    let tests =
        |file: &SourceOutline| Shape::of(file.inline.iter().map(|inline| text_of(file, inline).replace('\r', "")));
    if tests(&old) == tests(&new) {
        return None;
    }
    let product = |file: &SourceOutline| file.code.shape(file.product().into_iter().flatten());
    if product(&old) == product(&new) {
        return change.after.clone();
    }

    let text = old.code.text;
    let mut ends: HashMap<_, _> =
        old.containers.iter().map(|&(setting, close)| (setting, old.code.bytes(close..close + 1).start)).collect();
    ends.insert(Shape::of::<Shape>([]), text.len());
    let mut edits: Vec<_> = old.inline.iter().map(|inline| (bytes_of(&old, inline), String::new())).collect();
    for inline in &new.inline {
        // Tests inside a module that the old code lacks have no place to go.
        edits.extend(ends.get(&inline.setting).map(|&end| (end..end, format!("\n{}\n", text_of(&new, inline)))));
    }
    edits.sort_by_key(|(bytes, _)| bytes.start);
    let (mut result, mut copied) = (String::new(), 0);
    for (bytes, replacement) in edits {
        result += text.get(copied..bytes.start).unwrap_or_default();
        result += &replacement;
        copied = copied.max(bytes.end);
    }
    Some(result + text.get(copied..).unwrap_or_default())
}

fn text_of<'a>(file: &SourceOutline<'a>, inline: &Inline) -> &'a str {
    file.code.text.get(bytes_of(file, inline)).unwrap_or_default()
}

/// With its doc comments, which do not compile when left behind.
fn bytes_of(file: &SourceOutline, inline: &Inline) -> Range<usize> {
    let (code, start) = (&file.code, inline.span.start);
    let bytes = code.bytes(inline.span.clone());
    let previous = code.bytes(start.saturating_sub(1)..start).end;
    let above = code.comments.iter().skip(code.comments.partition_point(|comment| comment.bytes.start < previous));
    let mut above = above.take_while(|comment| comment.bytes.start < bytes.start);
    let doc = above.find(|comment| comment.text.starts_with("///") || comment.text.starts_with("/**"));
    doc.map_or(bytes.start, |doc| doc.bytes.start)..bytes.end
}
