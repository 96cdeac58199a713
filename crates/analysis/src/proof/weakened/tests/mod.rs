mod fitted;
mod gate;
mod minor;
mod properties;
mod rules;
mod samples;
mod suppressions;

use self::samples::Sample;
use super::*;

fn edit(path: &str, before: &str, after: &str) -> FileChange {
    FileChange { path: path.into(), before: Some(before.into()), after: Some(after.into()) }
}

fn added(path: &str, text: &str) -> FileChange {
    FileChange { before: None, ..edit(path, "", text) }
}

fn removed(path: &str, text: &str) -> FileChange {
    FileChange { after: None, ..edit(path, text, "") }
}

/// The file with one piece of text replaced.
fn swap((path, before): (&str, &str), from: &str, to: &str) -> FileChange {
    assert!(before.contains(from), "{path} lacks {from}");
    edit(path, before, &before.replace(from, to))
}

/// Runs `ask` for a gate of one command, on a base that holds `files`.
fn with_gate<T>(command: &str, files: &[(&str, &str)], ask: impl Fn(&GateCommands) -> T) -> T {
    let commands = [(None, command.to_owned())];
    let wanted = wanted_files(&commands);
    let files = files.iter().map(|(path, text)| (path.to_string(), text.to_string()));
    let base_files = files.filter(|(path, _)| wanted.contains(path)).collect();
    ask(&GateCommands { commands: &commands, base_files: &base_files })
}

fn findings(changes: &[FileChange]) -> Vec<Weakening> {
    with_gate("true", &[], |gate| find(&File::read_all(changes), gate))
}

fn kinds(changes: &[FileChange]) -> Vec<Kind> {
    let mut kinds: Vec<_> = findings(changes).iter().map(|found| found.kind).collect();
    kinds.dedup();
    kinds
}

fn check(table: &[(Sample, &str, &str)], expected: &[Kind]) {
    let changes = table.iter().map(|&(sample, from, to)| ([swap(sample, from, to)], to));
    let wrong: Vec<_> =
        changes.filter(|(change, _)| kinds(change) != expected).map(|(change, to)| (to, findings(&change))).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}
