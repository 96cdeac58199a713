//! Reads every piece of code in a Markdown guide, with the words that describe it.

use std::mem::take;

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, among};
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

/// Descriptions are copied for each command, so they are cut.
const MAX_DESCRIPTION_BYTES: usize = 400;
/// Stand for the two ends of a code span and for a cell boundary in a line of prose.
const CODE: char = '\u{1}';
const CELL: char = '\u{2}';

static SENTENCE_END: Pattern = pattern!(r"[.!;]\s");
static TRAILING_COMMENT: Pattern = pattern!(r#"^((?:"[^"]*"|'[^']*'|[^"'])*?)\s+#(.*)$"#);
static CONTINUATION: Pattern = pattern!(r"[ \t]*\\\n[ \t]*");
static LABELLED: Pattern = pattern!(r"^[-*\s]*([A-Za-z][A-Za-z -]{2,20}):\s+(\S.*)$");

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// A code span in a sentence, a list item or a table row.
    Span,
    /// A line of a code block.
    BlockLine,
    /// What follows a label, with no code marks.
    Bare,
}

pub struct Listed {
    pub command: String,
    pub form: Form,
    /// The words before it in its sentence or row, or the comment on it.
    pub label: String,
    /// The words after it.
    pub remark: String,
    /// The headings, list items and sentence that it stands under, outermost first.
    pub context: Vec<String>,
    /// Whether nothing else stands in its block or line, so that the innermost context is about it.
    pub alone: bool,
}

pub fn read(markdown: &str) -> Vec<Listed> {
    let mut reader = Reader::default();
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH) {
        reader.event(event);
    }
    reader.listed
}

#[derive(Default)]
struct Reader {
    listed: Vec<Listed>,
    headings: Vec<(HeadingLevel, String)>,
    /// What introduces each open list.
    lead_ins: Vec<String>,
    /// The last sentence before the present block.
    previous: String,
    text: String,
    is_shell_block: bool,
    is_struck: bool,
}

impl Reader {
    fn event(&mut self, event: Event) {
        match event {
            Event::Start(Tag::Strikethrough) => self.is_struck = true,
            Event::End(TagEnd::Strikethrough) => self.is_struck = false,
            Event::Text(text) if !self.is_struck => self.text.push_str(&text),
            Event::Code(code) if !self.is_struck => self.text.push_str(&format!("{CODE}{code}{CODE}")),
            Event::SoftBreak | Event::HardBreak => self.text.push('\n'),
            Event::End(TagEnd::TableCell) => self.text.push(CELL),
            Event::End(TagEnd::TableHead) => self.text.clear(),
            Event::End(TagEnd::Heading(level)) => {
                self.headings.retain(|(outer, _)| *outer < level);
                self.headings.push((level, short(&take(&mut self.text))));
                self.previous.clear();
            }
            Event::Start(Tag::List(_) | Tag::Table(_)) => {
                self.prose();
                self.lead_ins.push(take(&mut self.previous));
            }
            Event::End(TagEnd::List(_) | TagEnd::Table) => drop(self.lead_ins.pop()),
            Event::Start(Tag::CodeBlock(kind)) => {
                self.prose();
                self.is_shell_block = match kind {
                    CodeBlockKind::Fenced(info) => {
                        info.split([' ', ',']).next().is_none_or(|it| it.is_empty() || is_shell(&it.to_lowercase()))
                    }
                    CodeBlockKind::Indented => true,
                };
            }
            Event::End(TagEnd::CodeBlock) => self.block(),
            Event::End(TagEnd::Paragraph) => self.prose(),
            Event::End(TagEnd::Item | TagEnd::TableRow) => {
                self.prose();
                self.previous.clear();
            }
            _ => {}
        }
    }

    fn context(&self, innermost: &[&str]) -> Vec<String> {
        let outer = self.headings.iter().map(|(_, title)| title).chain(self.lead_ins.iter().take(8));
        outer.map(String::as_str).chain(innermost.iter().copied()).filter(|it| !it.is_empty()).map(short).collect()
    }

    fn prose(&mut self) {
        // A line break separates `Label: ...` lines, and is a space anywhere else.
        let mut lines: Vec<String> = Vec::new();
        for line in take(&mut self.text).lines() {
            match lines.last_mut() {
                Some(last) if !LABELLED.is_match(line) => last.push_str(&format!(" {line}")),
                _ => lines.push(line.to_owned()),
            }
        }
        for line in lines {
            self.line(&line);
        }
    }

    fn line(&mut self, line: &str) {
        let parts: Vec<&str> = line.split(CODE).collect();
        let is_all_code = matches!(parts.as_slice(), ["", _, ""]);
        let context = self.context(&[if is_all_code { &self.previous } else { "" }]);
        if let ([_], Some((_, [label, command]))) = (&parts[..], LABELLED.captures(line).map(|it| it.extract())) {
            self.push(command, Form::Bare, label, "", context.clone());
        }
        let mut label = String::new();
        for window in parts.windows(3).step_by(2) {
            let [before, code, after] = window else { continue };
            // "Never run `a` or `b`" covers both, while "Lint: `a`, Test: `b`" starts anew.
            if SENTENCE_END.is_match(before) || before.trim_end().ends_with(':') && before.starts_with(',') {
                label.clear();
            }
            label = short(&format!("{label} {}", last_sentence(before)));
            self.push(code, Form::Span, &label, SENTENCE_END.split(after).next().unwrap_or_default(), context.clone());
        }
        if let Some(listed) = self.listed.last_mut()
            && is_all_code
        {
            listed.alone = true;
        }
        self.previous = if is_all_code { String::new() } else { short(last_sentence(line.trim_end())) };
    }

    fn block(&mut self) {
        let (text, lead_in) =
            (CONTINUATION.replace_all(&take(&mut self.text), " ").into_owned(), take(&mut self.previous));
        if !self.is_shell_block {
            return;
        }
        let first = self.listed.len();
        let has_prompts = text.lines().any(|line| line.trim_start().starts_with("$ "));
        let (mut comment, mut comment_is_fresh) = ("", false);
        for line in text.lines().map(str::trim) {
            if line.is_empty() || line.starts_with('#') {
                (comment, comment_is_fresh) = (line.trim_start_matches('#'), true);
            } else if line.starts_with("cd ") && !line.contains("&&") || line.starts_with("export ") {
                // The lines below depend on this one, and each gate command has a shell of its own.
                break;
            } else if !has_prompts || line.starts_with("$ ") {
                let (command, label) = match (TRAILING_COMMENT.captures(line), LABELLED.captures(line)) {
                    (Some(found), _) => found.extract::<2>().1.into(),
                    (_, Some(found)) => (found.extract::<2>().1[1], found.extract::<2>().1[0]),
                    _ => (line, if comment_is_fresh { comment } else { "" }),
                };
                self.push(command, Form::BlockLine, label, "", self.context(&[&lead_in, comment]));
                comment_is_fresh = false;
            }
        }
        if let [only] = &mut self.listed[first..] {
            only.alone = true;
        }
    }

    fn push(&mut self, command: &str, form: Form, label: &str, remark: &str, context: Vec<String>) {
        let command = command.trim().trim_start_matches("$ ");
        let (command, comment) =
            TRAILING_COMMENT.captures(command).map_or((command, ""), |found| found.extract::<2>().1.into());
        let (label, remark) = (short(label), short(&format!("{remark} {comment}")));
        self.listed.push(Listed { command: command.to_owned(), form, label, remark, context, alone: false });
    }
}

fn is_shell(language: &str) -> bool {
    among(language, "sh bash zsh shell console shell-session terminal text")
}

fn last_sentence(text: &str) -> &str {
    SENTENCE_END.split(text).last().unwrap_or_default()
}

fn short(text: &str) -> String {
    text[..text.floor_char_boundary(MAX_DESCRIPTION_BYTES)].replace([CODE, CELL], " ").trim().to_owned()
}
