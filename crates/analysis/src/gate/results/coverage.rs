//! Takes the measuring of coverage out of a command. It can make tests several times slower, and catches no mutant.

use agent_build_core::text::{among, file_name};

use super::Runner;
use super::command::{Invocation, option_name};
use crate::{launcher, shell};

/// The options of nyc, c8 and coverage.py that take a value, and change nothing of the program that is run.
const VALUED: &str = "--reporter --include --exclude --omit --source --rcfile --data-file --lines --branches --functions \
                      --statements -r -x -n";
const SWITCHES: &str =
    "--all --check-coverage --100 --per-file --silent --branch --append --parallel-mode --no-clean -a -p";

/// `None` for a command that only reports coverage. What is not understood stays as it is.
pub fn without_coverage(command: &str) -> Option<String> {
    let Some(words) = shell::plain_words(command) else { return Some(command.into()) };
    let is_tool = |words: &&[&str]| words.first().is_some_and(|it| among(file_name(it), "nyc c8 coverage"));
    let Some([tool, args @ ..]) = launcher::layers(&words).find(is_tool) else { return Some(command.into()) };
    let lead = &words[..words.len() - args.len() - 1];
    let bare = match (file_name(tool), args, lead) {
        (_, [verb, ..], _) if among(verb, "report check-coverage combine erase html xml json lcov") => return None,
        ("coverage", ["run", args @ ..], [python @ .., "-m"]) => after_options(args).map(|run| [python, run].concat()),
        ("coverage", ["run", args @ ..], _) if *tool == "coverage" => {
            after_options(args).map(|run| [lead, &["python"], run].concat())
        }
        ("coverage", ..) => None,
        _ => after_options(args).map(|run| [lead, run].concat()),
    };
    Some(bare.map_or_else(|| command.into(), |words| words.join(" ")))
}

/// `None` at an option that is not known.
fn after_options<'a, 'b>(mut words: &'a [&'b str]) -> Option<&'a [&'b str]> {
    loop {
        words = match words {
            [] => return None,
            [option, _, rest @ ..] if among(option, VALUED) => rest,
            [option, rest @ ..] if among(option_name(option), VALUED) || among(option, SWITCHES) => rest,
            ["--", rest @ ..] => return Some(rest),
            [first, ..] => return (*first == "-m" || !first.starts_with('-')).then_some(words),
        };
    }
}

/// The option that switches off a runner's own coverage, if `output` shows that it was on.
pub(super) fn off_switch(call: &Invocation, output: &str) -> Option<&'static str> {
    match call.runner {
        // Without its plugin, pytest refuses the option.
        Runner::Pytest if output.contains(" coverage: platform ") => Some("--no-cov"),
        Runner::Jest if output.contains("% Stmts") => Some("--no-coverage"),
        Runner::Vitest if output.contains("% Stmts") => Some("--coverage.enabled=false"),
        _ => None,
    }
}
