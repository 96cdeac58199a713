//! A prompt in its sections, so that a session is told each only once.

use std::fmt;

use agent_build_analysis::brief::digest;

const REQUEST: &str = "# The request";
const THIS_TURN: &str = "# This turn";
/// Short, and what the work is judged by, so it is said in every turn. A program may have summarised the earlier ones.
const CRITERIA: &str = "## Acceptance criteria";

const STILL_HOLDS: &str = "What you were told earlier in this session still holds, and is not repeated. A part that comes \
                           again below replaces the earlier one with its heading.";
const CARRY_ON: &str = "Your last turn was cut off before its report. Carry on with it, and end with the report.";

#[derive(Debug, Clone, Default)]
pub struct Prompt {
    /// All of it, for an agent that keeps nothing.
    pub whole: String,
    /// The part that depends only on the role and the repository. As a system prompt, it is cached across builds.
    pub instructions: String,
    /// The rest, without what the session has heard.
    pub message: String,
}

/// What a session has heard: the digest and the heading of each section.
#[derive(Debug, Default)]
pub struct Heard(Vec<(String, String)>);

/// A rendered prompt.
pub struct Sections {
    role: String,
    instructions: Vec<String>,
    background: Vec<String>,
    turn: String,
    /// Tells two turns with the same words apart.
    serial: u32,
}

impl Sections {
    pub(super) fn new(text: &str, serial: u32) -> Self {
        let mut sections = split(text).into_iter().peekable();
        let role = sections.next().unwrap_or_default();
        let mut until = |end: &str| std::iter::from_fn(|| sections.next_if(|next| heading(next) != end)).collect();
        let (instructions, background) = (until(REQUEST), until(THIS_TURN));
        Self { role, instructions, background, turn: sections.collect(), serial }
    }

    pub fn for_new_session(&self) -> Prompt {
        self.with_message(self.background.concat() + &self.turn)
    }

    pub fn for_session(&self, heard: &Heard) -> Prompt {
        let is_news = |section: &&String| heading(section) == CRITERIA || !heard.has(&digest(section));
        let news: String = self.lasting().filter(is_news).map(String::as_str).collect();
        let is_gone = |name: &&str| *name != THIS_TURN && self.lasting().all(|section| heading(section) != *name);
        let gone = heard.0.iter().map(|(_, name)| name.as_str()).filter(is_gone);
        let gone: String = gone.map(|name| format!("- {}\n", name.trim_start_matches(['#', ' ']))).collect();
        let gone = if gone.is_empty() { gone } else { format!("These parts do not apply to this turn:\n\n{gone}\n") };
        let turn = match heard.has(&self.turn_digest()) {
            true => format!("{THIS_TURN}\n\n{CARRY_ON}\n"),
            false => self.turn.clone(),
        };
        self.with_message(format!("{STILL_HOLDS}\n\n{gone}{news}{turn}"))
    }

    /// What a session has heard once it has had this prompt.
    pub fn heard(&self) -> Heard {
        let lasting = self.lasting().map(|section| (digest(section), heading(section).into()));
        Heard(lasting.chain([(self.turn_digest(), THIS_TURN.into())]).collect())
    }

    fn lasting(&self) -> impl Iterator<Item = &String> {
        self.instructions.iter().chain(&self.background)
    }

    fn turn_digest(&self) -> String {
        digest(&(self.serial, &self.turn))
    }

    fn with_message(&self, message: String) -> Prompt {
        let (role, instructions) = (&self.role, self.instructions.concat());
        let whole = format!("{role}{instructions}{}{}", self.background.concat(), self.turn);
        Prompt { whole, instructions, message: format!("{role}{message}") }
    }
}

impl Heard {
    /// From the lines that `Display` writes.
    pub fn parse(lines: &str) -> Self {
        let pairs = lines.lines().filter_map(|line| line.split_once(' '));
        Self(pairs.map(|(digest, heading)| (digest.into(), heading.into())).collect())
    }

    fn has(&self, digest: &str) -> bool {
        self.0.iter().any(|(known, _)| known == digest)
    }
}

impl fmt::Display for Heard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|(digest, heading)| writeln!(formatter, "{digest} {heading}"))
    }
}

fn heading(section: &str) -> &str {
    section.lines().next().unwrap_or_default()
}

/// At each of our own headings of the first two levels. Others' text is in fences, and so starts no section.
fn split(text: &str) -> Vec<String> {
    let (mut sections, mut open_fence) = (Vec::<String>::new(), None);
    for line in text.split_inclusive('\n') {
        let is_heading = open_fence.is_none() && (line.starts_with("# ") || line.starts_with("## "));
        let ticks = line.len() - line.trim_start_matches('`').len();
        open_fence = match open_fence {
            None => (ticks >= 3).then_some(ticks),
            Some(length) => (ticks < length).then_some(length),
        };
        match sections.last_mut() {
            Some(section) if !is_heading => section.push_str(line),
            _ => sections.push(line.into()),
        }
    }
    sections
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::agent::prompt::fenced;

    fn sections(guideline: &str, request: &str, more: &str, serial: u32) -> Sections {
        let (guideline, request) = (fenced(guideline), fenced(request));
        let text = format!(
            "# Role: implementer\n\n## Rules\n\n{guideline}\n\n{REQUEST}\n\n{request}\n\n{more}{THIS_TURN}\n\nBuild.\n"
        );
        Sections::new(&text, serial)
    }

    #[test]
    fn a_session_hears_what_changed_what_is_gone_and_the_criteria() {
        let criteria = format!("{CRITERIA}\n\nAC1\n\n");
        let first = sections("Old", "Greet", &format!("{criteria}## A review\n\nLouder.\n\n"), 1);
        let heard = Heard::parse(&first.heard().to_string());

        let message = sections("New", "Greet", &criteria, 2).for_session(&heard).message;

        let expected = format!(
            "# Role: implementer\n\n{STILL_HOLDS}\n\nThese parts do not apply to this turn:\n\n- A review\n\n\
             ## Rules\n\n```\nNew\n```\n\n{criteria}{THIS_TURN}\n\nBuild.\n"
        );
        assert_eq!(message, expected);
    }

    #[test]
    fn only_the_very_same_turn_is_carried_on() {
        let heard = sections("Rule", "Greet", "", 1).heard();

        assert!(sections("Rule", "Greet", "", 1).for_session(&heard).message.contains(CARRY_ON));
        assert!(sections("Rule", "Greet", "", 2).for_session(&heard).message.ends_with("Build.\n"));
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(300))]

        #[test]
        fn others_text_never_leaves_its_section(texts in [r"(# The request|# This turn|## |`|```|\n|\r|a){0,20}"; 2]) {
            let prompt = sections(&texts[0], &texts[1], "", 1).for_new_session();

            prop_assert_eq!(prompt.instructions, format!("## Rules\n\n{}\n\n", fenced(&texts[0])));
            let message = format!("# Role: implementer\n\n{REQUEST}\n\n{}\n\n{THIS_TURN}\n\nBuild.\n", fenced(&texts[1]));
            prop_assert_eq!(prompt.message, message);
        }
    }
}
