//! Which lines of which files a change wrote.

use std::ops::RangeInclusive;

use agent_build_analysis::proof::mutation::{Hunk, Written};
use agent_build_core::TreeId;
use anyhow::Result;

use super::Mirror;
use super::command::fields;

const MAX_FILES: usize = 500;
const MAX_FILE_BYTES: u64 = 1024 * 1024;

struct Edit {
    path: String,
    before: Option<String>,
    after: String,
}

/// The regular files that are `wanted`. Neither moving a file nor changing its line endings writes a line.
pub async fn written(mirror: &Mirror, from: &TreeId, to: &TreeId, wanted: fn(&str) -> bool) -> Result<Vec<Written>> {
    let raw = mirror.git(&["diff-tree", "-r", "-z", "-M", &from.0, &to.0]).bytes().await?;
    let edits: Vec<Edit> = edits(&raw).filter(|edit| wanted(&edit.path)).collect();
    if edits.is_empty() {
        return Ok(Vec::new());
    }
    let sizes = mirror.sizes(&edits.iter().map(|edit| edit.after.clone()).collect::<Vec<_>>()).await?;
    let mut written = Vec::new();
    for (edit, size) in edits.into_iter().zip(sizes) {
        let fits = size <= MAX_FILE_BYTES && written.len() < MAX_FILES;
        let content = if fits { Some(new_lines(mirror, &edit).await?) } else { None };
        written.push(Written { path: edit.path, content });
    }
    Ok(written)
}

async fn new_lines(mirror: &Mirror, edit: &Edit) -> Result<(String, Vec<Hunk>)> {
    let text = String::from_utf8_lossy(&mirror.git(&["cat-file", "blob", &edit.after]).bytes().await?).into_owned();
    let lines = match &edit.before {
        Some(before) => {
            let diff = ["diff", "--text", "--unified=0", "--ignore-cr-at-eol", before, &edit.after];
            hunks(&String::from_utf8_lossy(&mirror.git(&diff).bytes().await?))
        }
        None if text.is_empty() => Vec::new(),
        None => vec![Hunk { lines: 1..=u32::try_from(text.lines().count())?, before: String::new() }],
    };
    Ok((text, lines))
}

/// The hunks of one file's diff that write a line.
fn hunks(diff: &str) -> Vec<Hunk> {
    let hunk = |text: &str| {
        let (header, body) = text.split_once('\n')?;
        let removed = body.split_terminator('\n').filter_map(|line| line.strip_prefix('-'));
        Some(Hunk { lines: added_lines(header)?, before: removed.flat_map(|line| [line, "\n"]).collect() })
    };
    diff.split("\n@@ -").skip(1).filter_map(hunk).collect()
}

/// Reads git's raw diff format, in which a rename has two paths.
fn edits(raw: &[u8]) -> impl Iterator<Item = Edit> {
    let mut fields = fields(raw).map(String::from_utf8_lossy);
    let entries = std::iter::from_fn(move || {
        let header = fields.next()?;
        let path = fields.nth(usize::from(header.contains(" R")))?;
        Some((header, path))
    });
    entries.filter_map(|(header, path)| {
        let words: Vec<&str> = header.trim_start_matches(':').split(' ').collect();
        let [old_mode, new_mode, before, after, _] = words[..] else { return None };
        let before = old_mode.starts_with("100").then_some(before);
        (new_mode.starts_with("100") && before != Some(after)).then(|| Edit {
            path: path.into(),
            before: before.map(String::from),
            after: after.into(),
        })
    })
}

/// The new side of a hunk's header, unless the hunk only removes.
fn added_lines(header: &str) -> Option<RangeInclusive<u32>> {
    let range = header.split(' ').nth(1)?.strip_prefix('+')?;
    let (first, count) = range.split_once(',').unwrap_or((range, "1"));
    let first: u32 = first.parse().ok()?;
    Some(first..=first.checked_add(count.parse::<u32>().ok()?.checked_sub(1)?)?)
}
