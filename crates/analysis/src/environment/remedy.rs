//! Tells a gate that cannot run on this machine from one that ran and failed.

use std::sync::LazyLock;

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, regex, without_escapes};
use regex::Regex;

const INSTALL: &str = "Install it on the service's PATH, or in the repository's `setup`.";
/// Nothing else is copied from the output into a remedy.
const NAME: &str = r"([A-Za-z0-9_.+/-]{1,80})";

/// A tool's complaint, and the remedy. In both, `%` is the name of what is missing.
const COMPLAINTS: &[(&str, &str)] = &[
    (
        "^error: (?:override )?toolchain '%' is not install",
        "The Rust toolchain `%` is missing. Install it with rustup, as the service's user.",
    ),
    (
        r"(?s)^info: syncing channel updates for '?%.*^error: (?:could not (?:create|download)|failed to download)",
        "The Rust toolchain `%` is missing or incomplete. Install it with rustup, as the service's user.",
    ),
    ("^error: (rustup) could not choose a version of", "`%` has no default toolchain. Run `rustup default stable`."),
    (
        "^error: (?:the '[^']+' component which provides the command )?'%' is not (?:installed|available) for",
        "The Rust toolchain lacks `%`. Add it with `rustup component add`.",
    ),
    (
        r"requires rustc %(?: or newer.*)?$",
        "The project needs Rust `%` or newer. Install that with rustup, as the service's user.",
    ),
    ("^error: no such (?:sub)?command: `%`", "Cargo has no `%` command. Install it for the service, or in `setup`."),
    ("^error: linker `%` not found", "The linker `%` is missing. Install it; on Debian, `cc` is in build-essential."),
    (r#"C compiler "%" not found"#, "The C compiler `%` is missing. Install it; on Debian, it is in build-essential."),
    ("^pyenv: version `%' is not installed", "Python `%` is missing. Install it with pyenv, as the service's user."),
    ("^error: No interpreter found for Python [>=~]*%", "uv finds no Python `%`. Install it on the service's PATH."),
    (
        r"Failed to download \S+/cpython-([\d.]+)",
        "uv cannot download Python `%`. Name that version under `tools`, or let the sandbox reach its host.",
    ),
    (r"^\S*python[0-9.]*: No module named %$", "Python has no `%` module. Install it in the repository's `setup`."),
    (
        "^ModuleNotFoundError: No module named '(pytest)'",
        "Python has no `%` module. Install it in the repository's `setup`.",
    ),
    ("^The virtual environment was not .* because (ensurepip)", "Python lacks `%`. Install python3-venv."),
    ("^error: Failed to spawn: `%`", "uv cannot find `%`. Add it to the project's development dependencies."),
    (r"^go: .*requires go >= %", "The project needs Go `%` or newer. Install that on the service's PATH."),
    ("^go: download go%", "The Go toolchain `%` is missing. Install it on the service's PATH."),
    (
        r#"^N/A: version "%[^"]*" is not yet installed"#,
        "Node `%` is missing. Install it with nvm and put it on the service's PATH.",
    ),
    (
        r#"(?:^npm (?:error|ERR!) code EBADENGINE|ERR_PNPM_UNSUPPORTED_ENGINE|The engine "node" is incompatible)()"#,
        "This Node does not satisfy `engines` in package.json. Put one that does on the service's PATH.",
    ),
    (
        r#"(?:defines "packageManager": "|^Usage Error: This project is configured to use )%"#,
        "The project pins its version of `%`. Enable Corepack for the service, or install that version.",
    ),
    (
        r"(?s)Error when performing the request.*/(corepack)/",
        "`%` cannot download the pinned package manager. Install that on the service's PATH.",
    ),
];

static COMPLAINT_PATTERNS: LazyLock<Vec<Regex>> =
    LazyLock::new(|| COMPLAINTS.iter().map(|(complaint, _)| line_pattern(complaint)).collect());
/// A runner's summary. Once tests have run, a complaint in the output may be a test's own.
static TESTS_RAN: Pattern =
    pattern!(r"(?m)^(?:test result: |Ran \d+ tests? |\s*--- FAIL: |(?:#|ℹ) fail \d)|\b\d+ (?:failed|failing|passed)\b");
/// Make and package managers report a child's status and exit with one of their own.
static RELAYED_STATUS: Pattern =
    pattern!(r"(?m)^g?make\S*: \*\*\* .*Error 12[67]$|(?:ELIFECYCLE|^error|^npm ERR!).*(?:code 12[67]\b|ENOENT$)");
static PNPM_FAILED: Pattern = pattern!("ELIFECYCLE");
static NOT_FOUND: Pattern = Pattern::new(|| {
    line_pattern(
        r"(?x) ^\S*(?:sh|make|env)\S*:\ (?:(?:line\ )?\d+:\ )?(?:exec:\ )? ['‘]?%['’]?
         :\ (?:(?:[Cc]ommand\ )?not\ found|No\ such\ file\ or\ directory)$",
    )
});
static NOT_EXECUTABLE: Pattern = Pattern::new(|| line_pattern(r": %: (?:Permission denied|cannot execute)"));

fn line_pattern(source: &str) -> Regex {
    regex(&format!("(?m){}", source.replace('%', NAME)))
}

/// The remedy, if a command that failed on the untouched base did so because of its environment.
pub fn cannot_run(exit_code: Option<i32>, output: &str) -> Option<String> {
    let output = without_escapes(output).replace('\r', "");
    let last_name = |pattern: &Regex| Some(pattern.captures_iter(&output).last()?.get(1)?.as_str());
    let tests_ran = TESTS_RAN.is_match(&output);
    let did_not_start = matches!(exit_code, Some(126 | 127))
        || RELAYED_STATUS.find_iter(&output).any(|found| !tests_ran || output[found.end()..].lines().count() <= 3)
        || !tests_ran && PNPM_FAILED.is_match(&output) && NOT_FOUND.is_match(&output);

    let mut complaints = COMPLAINT_PATTERNS.iter().zip(COMPLAINTS);
    if !tests_ran
        && let Some(remedy) =
            complaints.find_map(|(pattern, (_, remedy))| Some(remedy.replace('%', last_name(pattern)?)))
    {
        return Some(remedy);
    }
    did_not_start.then(|| match (last_name(&NOT_FOUND), last_name(&NOT_EXECUTABLE)) {
        (Some(name), _) => format!("`{name}` was not found. {INSTALL}"),
        (_, Some(name)) => format!("`{name}` cannot be executed. Check its executable bit and its interpreter."),
        _ => format!("A program that the command needs is missing or cannot be executed. {INSTALL}"),
    })
}
