//! Text as Markdown leaves it, with the way back to its source.

use std::ops::Range;

use super::Cut;

#[derive(Default)]
pub(super) struct Excerpt {
    pub text: String,
    /// The source of each byte of `text`. An entity is the source of all the bytes that it spells.
    sources: Vec<Range<usize>>,
}

impl Excerpt {
    pub fn push(&mut self, source: &str, text: &str, range: &Range<usize>) {
        self.text.push_str(text);
        if source.get(range.clone()) == Some(text) {
            self.sources.extend(range.clone().map(|at| at..at + 1));
        } else {
            self.sources.extend(std::iter::repeat_n(range.clone(), text.len()));
        }
    }

    /// Replaces `part` of the text. It is cut line by line, so the marks of quotes and lists stay.
    pub fn cut(&self, part: Range<usize>, mut replacement: &str) -> Vec<Cut> {
        let (mut cuts, mut start) = (Vec::new(), part.start);
        for line in self.text[part].split('\n') {
            if !line.trim().is_empty() {
                let range = self.sources[start].start..self.sources[start + line.len() - 1].end;
                cuts.push(Cut { range, replacement: std::mem::take(&mut replacement).into() });
            }
            start += line.len() + 1;
        }
        cuts
    }
}
