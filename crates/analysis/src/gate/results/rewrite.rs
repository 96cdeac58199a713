//! Changes which tests a runner's command line runs, and what it tells of them.

use super::Runner;
use super::command::{Invocation, option_name};

/// The command, made to run every test despite failures where one invocation of a runner allows.
pub fn thorough(command: &str) -> String {
    let Some(mut call) = Invocation::read(command) else { return command.into() };
    let (bails, count) = (call.bail_options(), call.args.len());
    let mut after_bail = false;
    call.args.retain(|word| {
        let is_value = after_bail && (word.parse::<u32>().is_ok() || *word == "all");
        after_bail = bails.contains(word);
        !is_value && !bails.contains(&option_name(word))
    });
    let wanted: &[&str] = match call.runner {
        Runner::Cargo | Runner::Nextest if !call.has(&["--nff"]) => &["--no-fail-fast"],
        // The last limit given wins, so this also lifts one in the project's own options.
        Runner::Pytest => &["--continue-on-collection-errors", "--maxfail=0"],
        _ => &[],
    };
    let added: Vec<&str> = wanted.iter().copied().filter(|option| !call.args.contains(option)).collect();
    if added.is_empty() && call.args.len() == count { command.into() } else { with(&call, &added.join(" ")) }
}

/// The command, made to name its passing tests where the runner does so only when asked.
pub fn verbose(command: &str) -> String {
    let Some(call) = Invocation::read(command) else { return command.into() };
    let is_django = call.program.last() == Some(&"test");
    let option = match call.runner {
        Runner::Unittest if is_django => "--verbosity=2",
        Runner::Unittest | Runner::Go => "-v",
        Runner::Jest => "--verbose",
        Runner::Vitest => "--reporter=verbose",
        _ => return command.into(),
    };
    if call.has(&[option]) { command.into() } else { with(&call, option) }
}

/// Node and Go take options only before their files and packages.
fn with(call: &Invocation, added: &str) -> String {
    let goes_first = call.runner == Runner::Node || call.runner == Runner::Go && !call.has(&["-C"]);
    if goes_first {
        join(&[&call.program, &[added], &call.args, &call.passed_on])
    } else {
        join(&[&call.program, &call.args, &[added], &call.passed_on])
    }
}

fn join(parts: &[&[&str]]) -> String {
    parts.concat().into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
