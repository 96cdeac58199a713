//! A change as a prompt shows it: the code in full, and what tools wrote as a summary.

mod bulk;

use agent_build_analysis::proof::sources::is_code;
use serde::Serialize;

pub use self::bulk::Bulk;
use super::ending;

const MAX_BYTES: usize = 300 * 1024;
const MAX_STAT_BYTES: usize = 16 * 1024;
/// How much is shown of a file that does not fit whole.
const MAX_EXCERPT_BYTES: usize = 32 * 1024;
const MAX_EXCERPTS: usize = 200;
/// A change to a summarised file is shown all the same when it is this short, up to a total.
const MAX_SHORT_BYTES: usize = 4 * 1024;
const MAX_ALL_SHORT_BYTES: usize = 16 * 1024;
const FILE_START: &str = "diff --git ";

#[derive(Debug, Serialize)]
pub struct Patch {
    text: String,
    is_cut: bool,
    /// A line for each file that `text` leaves out on purpose.
    summaries: Vec<String>,
    /// The short changes among those.
    short: String,
}

impl Patch {
    /// `patch` is git's, of all but the summarised files, and `is_cut` if it was not read to its end.
    pub fn new(patch: &str, is_cut: bool) -> Self {
        let is_too_long = patch.len() > MAX_BYTES;
        let text = if is_too_long { shortened(patch, MAX_BYTES) } else { patch.into() };
        Self { text, is_cut: is_cut || is_too_long, summaries: Vec::new(), short: String::new() }
    }

    /// `patch` is git's, of the files that `summaries` tell of.
    pub fn with_bulk(self, summaries: Vec<String>, patch: &str) -> Self {
        let mut short = String::new();
        for file in split(patch).1 {
            if file.len() <= MAX_SHORT_BYTES && short.len() + file.len() <= MAX_ALL_SHORT_BYTES {
                short += file;
            }
        }
        Self { summaries, short, ..self }
    }
}

/// The table of files at the top, and each file's part.
fn split(patch: &str) -> (&str, Vec<&str>) {
    // Every line of a file's content has a mark before it, so none can pass for the start of a file.
    let starts =
        patch.match_indices(FILE_START).map(|(at, _)| at).filter(|at| *at == 0 || patch[..*at].ends_with('\n'));
    let bounds: Vec<usize> = starts.chain([patch.len()]).collect();
    (&patch[..bounds[0]], bounds.windows(2).map(|pair| &patch[pair[0]..pair[1]]).collect())
}

/// Whole files as far as `limit` goes, code before the rest and short before long. The others share what is left.
fn shortened(patch: &str, limit: usize) -> String {
    let (stat, mut files) = split(patch);
    let header = |file: &str| file.find('\n').map_or(file.len(), |end| end + 1);
    files.sort_by_key(|file| (!is_code(file[..header(file)].trim_end().trim_end_matches('"')), file.len()));

    let (mut text, mut left_over) = (ending(stat, MAX_STAT_BYTES), Vec::new());
    for file in files {
        if text.len() + file.len() <= limit {
            text += file;
        } else if left_over.len() < MAX_EXCERPTS {
            left_over.push(file);
        }
    }
    let share = (limit.saturating_sub(text.len()) / left_over.len().max(1)).min(MAX_EXCERPT_BYTES);
    for file in left_over {
        let end = file[..file.floor_char_boundary(share)].rfind('\n').map_or(header(file), |end| end + 1);
        text += &format!("{}[{} more lines are left out]\n", &file[..end], file[end..].lines().count());
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(path: &str, lines: usize) -> String {
        format!("diff --git a/{path} b/{path}\n{}", "+diff --git é\n".repeat(lines))
    }

    #[test]
    fn code_comes_whole_before_other_files_and_what_is_cut_says_so() {
        let [data, notes, huge, code] =
            [("a.json", 30), ("b.txt", 1), ("c.rs", 1000), ("z.rs", 40)].map(|(path, lines)| file(path, lines));

        let text = shortened(&format!("4 files changed\n\n{data}{notes}{huge}{code}"), 800);

        let left_out = format!(
            "{}[998 more lines are left out]\n{}[29 more lines are left out]\n",
            file("c.rs", 2),
            file("a.json", 1)
        );
        assert_eq!(text, format!("4 files changed\n\n{code}{notes}{left_out}"));
    }

    #[test]
    fn only_short_changes_to_summarised_files_are_shown() {
        let (long, short) = (file("a.lock", 1000), file("b.lock", 3));

        assert_eq!(Patch::new("", false).with_bulk(Vec::new(), &format!("{long}{short}")).short, short);
    }
}
