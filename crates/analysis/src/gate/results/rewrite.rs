//! Changes which tests a runner's command line runs, and what it tells of them.

use super::Runner;
use super::command::{Invocation, option_name};
use super::coverage::off_switch;
use crate::shell;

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

/// The command, made to stop at its first failure where one invocation of a runner allows.
pub fn hasty(command: &str) -> String {
    let Some(call) = Invocation::read(command).filter(|call| !call.has(call.bail_options())) else {
        return command.into();
    };
    match call.runner {
        Runner::Pytest => with(&call, "-x"),
        Runner::Unittest => with(&call, "--failfast"),
        Runner::Jest | Runner::Mocha => with(&call, "--bail"),
        Runner::Vitest => with(&call, "--bail=1"),
        Runner::Go => with(&call, "-failfast"),
        _ => command.into(),
    }
}

/// The command, made to measure no coverage where its runner did so in a run with this `output`.
pub fn unmeasured(command: &str, output: &str) -> String {
    let Some(mut call) = Invocation::read(command) else { return command.into() };
    let Some(switch) = off_switch(&call, output) else { return command.into() };
    call.args.retain(|word| !matches!(*word, "--coverage" | "--collectCoverage"));
    with(&call, switch)
}

/// The command, made to run only the tests in those files.
pub fn only_files(command: &str, files: &[&str]) -> Option<String> {
    let mut call = Invocation::read(command)?;
    let own = |ending: &'static str| files.iter().copied().filter(move |file| file.contains(ending));
    let chosen: Vec<String> = match call.runner {
        Runner::Pytest => own(".py").map(String::from).collect(),
        Runner::Jest | Runner::Vitest => {
            files.iter().filter(|it| !it.ends_with(".py")).map(|it| (*it).into()).collect()
        }
        Runner::Go => {
            own(".go").map(|file| format!("./{}", file.rsplit_once('/').map_or("", |(folder, _)| folder))).collect()
        }
        _ => return None,
    };
    let holds_them = |word: &&str| {
        let folder = format!("{}/", shell::relative(word));
        matches!(*word, "." | "./...") || files.iter().any(|file| file.starts_with(&folder))
    };
    call.args.retain(|word| !holds_them(word));
    let chosen = shell::join(chosen.iter().map(String::as_str).filter(|word| !word.starts_with('-')));
    (!chosen.is_empty()).then(|| join(&[&call.program, &call.args, &[&chosen], &call.passed_on]))
}

/// The command, made to run only the test that its source calls `name`, and few others.
pub fn only_test(command: &str, name: &str) -> Option<String> {
    let (call, exact) = (Invocation::read(command)?, regex::escape(name).replace("\\-", "-").replace("\\#", "#"));
    let words = match call.runner {
        _ if name.starts_with('-') => return None,
        Runner::Pytest | Runner::Unittest => vec!["-k".into(), name.into()],
        Runner::Node => vec![format!("--test-name-pattern=^{exact}$")],
        Runner::Jest | Runner::Vitest => vec!["-t".into(), format!("(^| ){exact}$")],
        Runner::Mocha => vec!["--grep".into(), format!("(^| ){exact}$")],
        Runner::Go => vec![format!("-run=^{exact}$")],
        Runner::Cargo | Runner::Nextest => vec![name.into()],
        Runner::Tap | Runner::Junit => return None,
    };
    Some(with(&call, &shell::join(words.iter().map(String::as_str))))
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
