//! Changes which tests a runner's command line runs, and what it tells of them.

use super::case::WITHIN;
use super::command::{Invocation, option_name};
use super::{Case, MAX_NAME_BYTES, Results, Runner};

/// With more, the command line grows too long, and the whole run is hardly slower.
const MAX_SELECTED: usize = 100;

/// The command narrowed to the failed tests and perhaps their namesakes. `None` unless its passing would answer for
/// everything that went wrong.
pub fn only_failed(command: &str, results: &Results) -> Option<String> {
    let failures: Vec<&Case> = results.failures().collect();
    let is_whole = results.lists_every_failure() && results.problems.is_empty() && !results.stopped_early;
    // A name near the limit may have been cut.
    let is_usable =
        |case: &&Case| (1..MAX_NAME_BYTES - 4).contains(&case.name.len()) && !case.to_string().starts_with('-');
    if !is_whole || !(1..=MAX_SELECTED).contains(&failures.len()) || !failures.iter().all(is_usable) {
        return None;
    }
    let mut call = Invocation::read(command)?;
    let names = || failures.iter().map(|case| case.name.as_str());
    let is_code = names().all(|name| name.chars().all(|c| c.is_alphanumeric() || "_:.#".contains(c)));
    let titles = || {
        let title = |name: &str| name.split(WITHIN).map(regex_literal).collect::<Vec<_>>().join("( >)? ");
        format!("^ ?({})$", names().map(title).collect::<Vec<_>>().join("|"))
    };
    let (filters, added): (&[&str], Vec<String>) = match call.runner {
        // The name of a doc test has spaces, at which rustdoc splits its arguments.
        Runner::Cargo if is_code => {
            let needed = ["--", "--exact"].into_iter().filter(|word| !call.passed_on.contains(word));
            let added = quoted(needed.chain(names()).map(String::from))?;
            return Some(join(&[&call.program, &call.args, &call.passed_on, &[&added]]));
        }
        Runner::Nextest if is_code => {
            let set: Vec<String> = names().map(|name| format!("test(={name})")).collect();
            (&["-E", "--filterset", "--filter-expr", "--partition"], vec!["-E".into(), set.join(" | ")])
        }
        Runner::Pytest if failures.iter().all(|case| case.file.is_some()) && call.passed_on.is_empty() => {
            call.args = without_paths(&call.args, &failures);
            (
                &["--pyargs"],
                failures.iter().map(|case| format!("{}::{}", case.file.as_deref().unwrap_or(""), case.name)).collect(),
            )
        }
        Runner::Unittest if is_code => (&["-k"], names().flat_map(|name| ["-k".into(), format!("*{name}")]).collect()),
        Runner::Jest | Runner::Vitest => (&["-t", "--testNamePattern"], vec!["-t".into(), titles()]),
        Runner::Mocha => (&["-g", "--grep", "-f", "--fgrep", "-i", "--invert"], vec!["--grep".into(), titles()]),
        Runner::Node => {
            // Some versions match a title alone, and enter a test only if its own title matches.
            let titles = names().flat_map(|name| name.split(WITHIN).chain([name]));
            let titles = distinct(titles.map(regex_literal)).join("|");
            (&["--test-name-pattern"], vec![format!("--test-name-pattern=^({titles})$")])
        }
        Runner::Go => {
            let tests = distinct(names().filter_map(|name| name.split('/').next()).map(regex_literal)).join("|");
            (&["-run", "--run", "-test.run"], vec![format!("-run=^({tests})$")])
        }
        _ => return None,
    };
    (!call.has(filters)).then_some(with(&call, &quoted(added.into_iter())?))
}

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

fn quoted(words: impl Iterator<Item = String>) -> Option<String> {
    shlex::try_join(words.collect::<Vec<_>>().iter().map(String::as_str)).ok()
}

fn distinct(items: impl Iterator<Item = String>) -> Vec<String> {
    items.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

/// Escapes only what JavaScript and Go both allow to be escaped.
fn regex_literal(text: &str) -> String {
    text.chars().flat_map(|c| r"\^$.*+?()[]{}|/".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

/// Drops the paths that hold the failed tests, which pytest would run whole. What may be an option's value stays.
fn without_paths<'a>(args: &[&'a str], failures: &[&Case]) -> Vec<&'a str> {
    let is_complete = |word: &str| {
        let is_switch = word.strip_prefix('-').is_some_and(|letters| letters.chars().all(|c| "qvsxl".contains(c)));
        !word.starts_with('-') || word.contains('=') || is_switch || word == "--continue-on-collection-errors"
    };
    let holds_failure = |word: &str| {
        let path = word.trim_start_matches("./");
        word == "."
            || failures.iter().flat_map(|case| &case.file).any(|file| std::path::Path::new(file).starts_with(path))
    };
    let before = std::iter::once(&"").chain(args);
    args.iter()
        .zip(before)
        .filter(|(word, before)| !(is_complete(before) && holds_failure(word)))
        .map(|(word, _)| *word)
        .collect()
}
