//! Takes one party's edits out of a file that another has edited since.
//!
//! A three-way merge would give up on edits that merely touch, as a line added after set-up's own does.

use std::collections::HashSet;
use std::ops::Range;

use anyhow::{Context, Result};

use super::Mirror;
use crate::sandbox;

type Lines<'a> = Vec<&'a [u8]>;

/// Lines of an older text, counted from 0, and those that took their place.
struct Hunk {
    old: Range<usize>,
    new: Range<usize>,
}

/// A longer file is compared without a look for a second run of set-up, which takes time by the square of its length.
const MAX_RERUN_LINES: usize = 2_000;

/// Three versions of a file.
struct Versions<'a> {
    original: Lines<'a>,
    set_up: Lines<'a>,
    last: Lines<'a>,
}

/// The blob `last` without what `set_up` changed in `original`. `None` where the two edits cannot be told apart.
pub async fn untangle(mirror: &Mirror, original: &str, set_up: &str, last: &str) -> Result<Option<String>> {
    let texts = mirror.blobs(&[original, set_up, last].map(String::from)).await?;
    let [Some(original_text), Some(set_up_text), Some(last_text)] = &texts[..] else { return Ok(None) };
    if [original_text, set_up_text, last_text].iter().any(|text| text.contains(&0)) {
        return Ok(None);
    }
    let theirs = hunks(mirror, original, set_up).await?;
    let versions = Versions { original: lines(original_text), set_up: lines(set_up_text), last: lines(last_text) };
    let versions = Versions { last: versions.without_reruns(&theirs), ..versions };
    let last = mirror.git(&["hash-object", "-w", "--stdin"]).input(joined(&versions.last)).text().await?;
    let own = hunks(mirror, set_up, &last).await?;
    let Some(text) = versions.without(&theirs, &own) else { return Ok(None) };
    Ok(Some(mirror.git(&["hash-object", "-w", "--stdin"]).input(text).text().await?))
}

async fn hunks(mirror: &Mirror, old: &str, new: &str) -> Result<Vec<Hunk>> {
    let patch = mirror.git(&["diff", "--text", "--patience", "--unified=0", old, new]).text().await?;
    let hunk = |header: &str| {
        let (old, rest) = header.split_once(" +")?;
        Some(Hunk { old: range(old)?, new: range(rest.split(' ').next()?)? })
    };
    let headers = patch.split('\n').filter_map(|line| line.strip_prefix("@@ -"));
    headers.map(hunk).collect::<Option<_>>().context("git diff gave a hunk without lines")
}

impl<'a> Versions<'a> {
    /// The last version as if set-up had run only once. The implementer may have run it again, which repeats its
    /// lines, or writes them with another time in them.
    fn without_reruns(&self, theirs: &[Hunk]) -> Lines<'a> {
        let mut last = self.last.clone();
        if last.len().max(self.set_up.len()) > MAX_RERUN_LINES {
            return last;
        }
        let known: HashSet<&[u8]> = self.set_up.iter().copied().collect();
        let count = |text: &[&[u8]], block: &[&[u8]]| text.windows(block.len()).filter(|lines| *lines == block).count();
        for added in theirs.iter().map(|hunk| &self.set_up[hunk.new.clone()]) {
            if added.is_empty()
                || count(&self.original, added) > 0
                || added.iter().all(|line| words(line).next().is_none())
            {
                continue;
            }
            for line in last.iter_mut().filter(|line| !known.contains(**line)) {
                *line = added.iter().find(|theirs| is_written_anew(theirs, line)).unwrap_or(line);
            }
            while count(&last, added) > count(&self.set_up, added)
                && let Some(at) = last.windows(added.len()).rposition(|lines| lines == added)
            {
                last.drain(at..at + added.len());
            }
        }
        last
    }

    /// `theirs` lead from the original to set-up's version, and `own` from there to the last.
    fn without(&self, theirs: &[Hunk], own: &[Hunk]) -> Option<Vec<u8>> {
        let original_words: HashSet<&[u8]> = self.original.iter().copied().flat_map(words).collect();
        // Both are by the line of set-up's version. What is restored goes in before that line.
        let mut is_dropped = vec![false; self.set_up.len()];
        let mut restored: Vec<&[&[u8]]> = vec![&[]; self.set_up.len() + 1];
        for Hunk { old, new } in theirs {
            let (removed, added) = (&self.original[old.clone()], &self.set_up[new.clone()]);
            let near: Vec<&Hunk> =
                own.iter().filter(|hunk| hunk.old.start <= new.end && new.start <= hunk.old.end).collect();
            let written: Lines = near.iter().flat_map(|hunk| &self.last[hunk.new.clone()]).copied().collect();
            let is_entered = near.iter().any(|hunk| hunk.old.start < new.end && new.start < hunk.old.end);
            if is_entered {
                let mut their_words =
                    added.iter().copied().flat_map(words).filter(|word| !original_words.contains(word));
                let is_carried =
                    |word: &[u8]| written.iter().any(|line| line.windows(word.len()).any(|part| part == word));
                let is_undone = |line: usize| near.iter().any(|hunk| hunk.old.contains(&line));
                // Of a longer edit that was undone, git may match a common line, such as a bracket, with the original's.
                let is_gone = |line: usize| is_undone(line) || removed.contains(&self.set_up[line]);
                if their_words.any(is_carried) || !new.clone().all(is_gone) {
                    return None;
                }
            } else {
                is_dropped[new.clone()].fill(true);
                if !removed.iter().all(|line| written.contains(line)) {
                    restored[new.start] = removed;
                }
            }
        }
        let mut result: Lines = Vec::new();
        let mut own = own.iter().peekable();
        let mut replaced_until = 0;
        for (number, restored) in restored.into_iter().enumerate() {
            let hunk = own.next_if(|hunk| hunk.old.start == number);
            let written = hunk.map_or(&[][..], |hunk| &self.last[hunk.new.clone()]);
            // A line that was put before set-up's own stays before what those replaced.
            let is_before = is_dropped.get(number) == Some(&true);
            result.extend(if is_before { [written, restored] } else { [restored, written] }.concat());
            replaced_until = hunk.map_or(replaced_until, |hunk| hunk.old.end);
            if number >= replaced_until && is_dropped.get(number) == Some(&false) {
                result.push(self.set_up[number]);
            }
        }
        Some(joined(&result))
    }
}

/// Whether both lines differ only in digits that no person chose: those of a time, or of a path in the sandbox.
fn is_written_anew(theirs: &[u8], line: &[u8]) -> bool {
    const DIGITS_OF_A_TIME: usize = 10;
    let shape = |line: &[u8]| line.iter().copied().filter(|byte| !byte.is_ascii_digit()).collect::<Vec<u8>>();
    let is_a_machines = theirs.len() - shape(theirs).len() >= DIGITS_OF_A_TIME || names_sandbox(theirs);
    is_a_machines && shape(theirs) == shape(line)
}

pub fn names_sandbox(text: &[u8]) -> bool {
    String::from_utf8_lossy(text).contains(&format!("{}/", sandbox::ROOT))
}

fn lines(text: &[u8]) -> Lines<'_> {
    text.split_inclusive(|byte| *byte == b'\n').collect()
}

/// A line that was the last may be so no longer.
fn joined(lines: &[&[u8]]) -> Vec<u8> {
    let mut text = Vec::new();
    for line in lines {
        if text.last().is_some_and(|byte| *byte != b'\n') {
            text.push(b'\n');
        }
        text.extend_from_slice(line);
    }
    text
}

/// Values such as a path, a version or a time stay whole.
fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(|byte| byte.is_ascii_whitespace() || b"\"'`=,;()[]{}<>".contains(byte)).filter(|word| word.len() > 1)
}

/// One side of a hunk's header. An empty one names the line before it.
fn range(side: &str) -> Option<Range<usize>> {
    let (first, count) = side.split_once(',').unwrap_or((side, "1"));
    let (first, count): (usize, usize) = (first.parse().ok()?, count.parse().ok()?);
    let start = if count == 0 { first } else { first.checked_sub(1)? };
    Some(start..start + count)
}
