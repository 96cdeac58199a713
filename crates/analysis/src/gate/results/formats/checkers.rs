//! Errors of rustc, tsc and mypy.

use super::{Format, file_of};
use crate::gate::results::message::{Message, typescript_kind};
use crate::gate::results::tally::Tally;
use crate::gate::results::{Kind, Problem};

#[derive(Default)]
pub struct Checkers {
    open: Option<Diagnostic>,
}

struct Diagnostic {
    kind: Kind,
    /// Comes on the second line from rustc. A line that only begins with `error:` never gets one.
    place: Option<String>,
    message: Message,
}

impl Format for Checkers {
    fn take(&mut self, line: &str, tally: &mut Tally) -> bool {
        if let Some(open) = &mut self.open {
            let bare = line.trim_ascii_start();
            if let Some(place) = bare.strip_prefix("--> ")
                && open.place.is_none()
            {
                open.place = Some(place.into());
                return true;
            }
            let is_source = bare.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(" |");
            if open.place.is_some() && (line.starts_with(' ') || is_source) {
                open.message.push(line);
                return true;
            }
            self.end(tally);
        }
        if line.contains("error") {
            self.open = rustc(line).or_else(|| tsc(line)).or_else(|| mypy(line));
        }
        false
    }

    fn end(&mut self, tally: &mut Tally) {
        if let Some(Diagnostic { kind, place: place @ Some(_), message }) = self.open.take() {
            tally.problem(Problem { kind, place, message: message.text() });
        }
    }
}

fn rustc(line: &str) -> Option<Diagnostic> {
    let (code, text) = line.strip_prefix("error")?.split_once(": ")?;
    let syntax = ["expected ", "unexpected ", "unknown start of token", "unterminated ", "missing `", "unknown prefix"];
    let kind = match code.strip_prefix("[E").and_then(|code| code.strip_suffix(']')?.parse::<u32>().ok()) {
        Some(584..=586 | 758 | 762 | 763 | 765 | 766) => Kind::Syntax,
        Some(23 | 53 | 57 | 60 | 61 | 63 | 107 | 271 | 277 | 282 | 283 | 308 | 369 | 600 | 604..=608 | 614 | 618) => {
            Kind::Type
        }
        Some(_) => Kind::Compile,
        None if !code.is_empty() => return None,
        None if syntax.iter().any(|start| text.starts_with(start)) || text.contains(" delimiter") => Kind::Syntax,
        None => Kind::Compile,
    };
    Some(Diagnostic { kind, place: None, message: Message::of(line) })
}

/// `file(1,2): error TS2304: ...`, or `file:1:2 - error TS2304: ...` when pretty.
fn tsc(line: &str) -> Option<Diagnostic> {
    let (place, rest) = line.split_once("error TS")?;
    let kind = typescript_kind(rest.split_once(':')?.0.parse().ok()?);
    let place = match place.strip_suffix("): ").and_then(|place| place.rsplit_once('(')) {
        Some((file, position)) => format!("{file}:{}", position.replace(',', ":")),
        None if place.is_empty() => "tsconfig.json".into(),
        None => place.strip_suffix(" - ")?.trim_start().into(),
    };
    Some(Diagnostic { kind, place: Some(place), message: Message::of(&format!("TS{rest}")) })
}

fn mypy(line: &str) -> Option<Diagnostic> {
    let (place, text) = line.split_once(": error: ")?;
    file_of(place).filter(|file| file.ends_with(".py") || file.ends_with(".pyi"))?;
    let kind = match text.rsplit_once("  [").map_or("", |(_, code)| code) {
        "syntax]" => Kind::Syntax,
        "import]" | "import-not-found]" | "name-defined]" => Kind::Compile,
        "attr-defined]" if text.starts_with("Module ") => Kind::Compile,
        _ => Kind::Type,
    };
    Some(Diagnostic { kind, place: Some(place.into()), message: Message::of(text) })
}
