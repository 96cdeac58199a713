//! Decides which move of which turn answers a request.

use std::collections::{BTreeMap, VecDeque};

use super::conversation::Conversation;
use super::tools::{self, Output};
use super::{Failure, Hold, Move, Turn, Usage};

#[derive(Default)]
pub struct Player {
    roles: BTreeMap<String, Part>,
}

#[derive(Default)]
struct Part {
    queued: VecDeque<Turn>,
    repeated: Option<Turn>,
    started: Vec<Started>,
}

struct Started {
    session: Option<String>,
    prompts: Vec<String>,
    /// What is left of the turn: a failure that has run its course is gone.
    moves: Turn,
    answered: bool,
}

#[derive(Debug)]
pub struct Answer {
    pub hang: Option<Hold>,
    pub outcome: Result<Reply, Failure>,
}

#[derive(Debug)]
pub struct Reply {
    pub output: Output,
    pub usage: Usage,
    pub hang_mid_stream: Option<Hold>,
    pub breaks: bool,
}

impl Reply {
    pub fn plain(output: Output) -> Self {
        Self { output, usage: Usage::STANDARD, hang_mid_stream: None, breaks: false }
    }
}

impl Player {
    pub fn queue(&mut self, role: &str, turns: impl IntoIterator<Item = Turn>) {
        self.roles.entry(role.into()).or_default().queued.extend(turns);
    }

    pub fn repeat(&mut self, role: &str, turn: Turn) {
        self.roles.entry(role.into()).or_default().repeated = Some(turn);
    }

    pub fn unplayed(&self) -> Vec<String> {
        self.roles.iter().flat_map(|(role, part)| part.queued.iter().map(move |_| role.clone())).collect()
    }

    /// The number of the role's turn and the answer, or what is wrong with the request.
    pub fn answer(&mut self, asked: &Conversation) -> Result<(usize, Answer), String> {
        let role = asked.role().ok_or("no prompt starts with `# Role: `")?;
        let part = self.roles.entry(role.into()).or_default();
        let turn = match part.started.iter().rposition(|turn| turn.is_continued_by(asked)) {
            Some(turn) => turn,
            None => part.start(asked).ok_or_else(|| format!("{role} has no turn {}", part.started.len() + 1))?,
        };
        let answer = part.started[turn].answer(asked).map_err(|why| format!("turn {} of {role} {why}", turn + 1))?;
        Ok((turn, answer))
    }
}

impl Part {
    fn start(&mut self, asked: &Conversation) -> Option<usize> {
        let moves = self.queued.pop_front().or_else(|| self.repeated.clone())?;
        let (session, prompts) = (asked.session.clone(), asked.prompts.clone());
        self.started.push(Started { session, prompts, moves, answered: false });
        Some(self.started.len() - 1)
    }
}

impl Started {
    /// With no session to go by, a prompt that was answered and comes again alone is a new turn.
    fn is_continued_by(&self, asked: &Conversation) -> bool {
        let starts_over = self.session.is_none() && self.answered && asked.replies == 0;
        self.session == asked.session && self.prompts == asked.prompts && !starts_over
    }

    fn answer(&mut self, asked: &Conversation) -> Result<Answer, String> {
        let replies: Vec<usize> = (0..self.moves.len()).filter(|&at| is_reply(&self.moves[at])).collect();
        let start = match asked.replies.checked_sub(1) {
            None => 0,
            Some(last) => replies.get(last).map_or(self.moves.len(), |at| at + 1),
        };
        let asked_again =
            start == self.moves.len() && matches!(self.moves.last(), Some(Move::Report(_) | Move::Say(_)));
        let start = start - usize::from(asked_again);

        let billed = |step: &Move| if let Move::Bill(usage) = step { Some(*usage) } else { None };
        let (mut hang, mut hang_mid_stream, mut breaks) = (None, None, false);
        let mut at = start;
        let output = loop {
            match self.moves.get_mut(at) {
                Some(Move::Shell(command)) => break tools::shell(asked, command).ok_or("finds no shell tool")?,
                Some(Move::Write { path, content }) => {
                    break tools::write(asked, path, content).ok_or("finds no edit tool")?;
                }
                Some(Move::Report(report)) => break tools::report(asked, report),
                Some(Move::Say(text)) => break Output::Text(text.clone()),
                Some(Move::Fail(failure)) if failure.times != Some(0) => {
                    failure.times = failure.times.map(|left| left - 1);
                    return Ok(Answer { hang, outcome: Err(failure.clone()) });
                }
                Some(Move::Hang(hold)) => hang = Some(hold.clone()),
                Some(Move::HangMidStream(hold)) => hang_mid_stream = Some(hold.clone()),
                Some(Move::BreakStream) if !breaks => {
                    breaks = true;
                    self.moves.remove(at);
                    continue;
                }
                Some(Move::Fail(_) | Move::Bill(_) | Move::BreakStream) => {}
                None if hang.is_some() || hang_mid_stream.is_some() => break Output::Text("Done.".into()),
                None => return Err("has no move left".into()),
            }
            at += 1;
        };
        self.answered |= !breaks;
        let usage = self.moves[..at].iter().rev().find_map(billed).unwrap_or(Usage::STANDARD);
        Ok(Answer { hang, outcome: Ok(Reply { output, usage, hang_mid_stream, breaks }) })
    }
}

fn is_reply(step: &Move) -> bool {
    matches!(step, Move::Shell(_) | Move::Write { .. } | Move::Report(_) | Move::Say(_))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn asked(session: &str, replies: usize) -> Conversation {
        let mut asked = Conversation { session: Some(session.into()), ..Conversation::default() };
        asked.user_said("# Role: judge\nRule.");
        Conversation { replies, ..asked }
    }

    fn said(player: &mut Player, asked: &Conversation) -> String {
        match player.answer(asked).map(|(_, answer)| answer.outcome.ok()) {
            Ok(Some(Reply { output: Output::Text(text), .. })) => text,
            Ok(Some(other)) => panic!("{other:?}"),
            Ok(None) => "refused".into(),
            Err(violation) => violation,
        }
    }

    #[test]
    fn a_retry_stays_in_its_turn_and_another_session_starts_the_next() {
        let mut player = Player::default();
        let first = vec![Move::Fail(Failure::overloaded().once()), Move::say("one"), Move::say("two")];
        player.queue("judge", [first, vec![Move::say("three")]]);

        let requests = [("a", 0), ("a", 0), ("a", 0), ("a", 1), ("a", 2), ("b", 0), ("c", 0)];
        let answers = requests.map(|(session, replies)| said(&mut player, &asked(session, replies)));

        assert_eq!(answers, ["refused", "one", "one", "two", "two", "three", "judge has no turn 3"]);
    }

    #[test]
    fn the_repeated_turn_follows_the_scripted_ones() {
        let mut player = Player::default();
        player.queue("judge", [vec![Move::say("first")]]);
        player.repeat("judge", vec![Move::say("again")]);

        let answers = ["a", "b", "c"].map(|session| said(&mut player, &asked(session, 0)));

        assert_eq!(answers, ["first", "again", "again"]);
    }
}
