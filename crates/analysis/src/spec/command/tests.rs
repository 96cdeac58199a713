use agent_build_core::money::Usd;
use proptest::prelude::*;

use super::{Command, CommandError, VERBS, Verb, command};

#[test]
fn commands_are_read_as_people_type_them() {
    for (comment, verb, text) in [
        ("/agent-build build", Verb::Build, ""),
        ("\u{feff}  /Agent-Build   RETRY  \r\n", Verb::Retry, ""),
        ("\u{a0}/agent-build\u{a0}pause", Verb::Pause, ""),
        ("/agent-build: cancel!", Verb::Cancel, ""),
        ("/agent-build\tstatus?", Verb::Status, ""),
        ("/agent-build `resume`", Verb::Resume, ""),
        ("/agent-build plan the API first", Verb::Plan, "the API first"),
        ("/agent-build", Verb::Help, ""),
        ("/agent-build --help", Verb::Help, ""),
        ("/agent-build retry: use `printf`\r\nand quote it", Verb::Retry, "use `printf`\nand quote it"),
        ("Thanks!\n/agent-build retry", Verb::Retry, "Thanks!"),
        ("1. By name\n2. English\n/agent-build retry", Verb::Retry, "1. By name\n2. English"),
        ("> /agent-build cancel\n\n/agent-build resume", Verb::Resume, "> /agent-build cancel"),
        ("/agent-build retry\n--\nSent by mail", Verb::Retry, "--\nSent by mail"),
        ("/agent-build retry reset the counter first", Verb::Retry, "reset the counter first"),
        ("/agent-build retry re-use the helper", Verb::Retry, "re-use the helper"),
        ("/agent-build retry budget alerts are missing", Verb::Retry, "budget alerts are missing"),
        ("/agent-build retry tests first fail, then pass", Verb::Retry, "tests first fail, then pass"),
        ("/agent-build retry name the flag `--reset`", Verb::Retry, "name the flag `--reset`"),
        ("/agent-build fix --reset is misspelt", Verb::Fix, "--reset is misspelt"),
    ] {
        assert_eq!(command(comment), Some(Ok(Command::plain(verb, text))), "{comment:?}");
    }
}

#[test]
fn options_are_read_with_or_without_their_dashes() {
    let plain = || Command::plain(Verb::Retry, "");
    let cases: [(&[&str], Command); 5] = [
        (&["--reset", "—reset", "-reset", "reset", "--RESET.", "`--reset`"], Command { resets: true, ..plain() }),
        (
            &["--tests-first", "tests-first", "tests_first", "tests first"],
            Command { tests_first: Some(true), ..plain() },
        ),
        (&["--no-tests-first", "no-tests-first"], Command { tests_first: Some(false), ..plain() }),
        (
            &[
                "--budget 20",
                "--budget=20",
                "budget: $20",
                "budget 20$",
                "--budget 20.00 USD",
                "--budget = 20 dollars.",
            ],
            Command { budget: Some(Usd::whole(20)), ..plain() },
        ),
        (
            &["--reset --tests-first --budget 2.5 Be brief.", "tests-first, budget=2.50, --reset\nBe brief."],
            Command {
                resets: true,
                tests_first: Some(true),
                budget: Some(Usd(2_500_000)),
                text: "Be brief.".into(),
                ..plain()
            },
        ),
    ];
    for (spellings, expected) in cases {
        for options in spellings {
            assert_eq!(command(&format!("/agent-build retry {options}")), Some(Ok(expected.clone())), "{options:?}");
        }
    }
}

#[test]
fn a_mistake_is_named_with_what_was_likely_meant() {
    let verb = |typed: &str, nearest| CommandError::Verb { typed: typed.into(), nearest };
    let option = |typed: &str, nearest| CommandError::Option { typed: typed.into(), nearest };
    for (comment, mistake) in [
        ("/agent-build retyr", verb("retyr", Some("retry"))),
        ("/agent-build biuld now", verb("biuld", Some("build"))),
        ("/agent-build stop", verb("stop", Some("cancel"))),
        ("/agent-build --reset", verb("--reset", Some("retry --reset"))),
        ("/agent-build merge", verb("merge", None)),
        ("/agentbuild retry", verb("/agentbuild", Some("retry"))),
        ("@agent-build cancel", verb("@agent-build", Some("cancel"))),
        ("/agent-build retry --rest", option("--rest", Some("--reset"))),
        ("/agent-build build test-first", option("test-first", Some("--tests-first"))),
        ("/agent-build build --tests-first=false", option("--tests-first=false", Some("--tests-first"))),
        ("/agent-build build --quickly", option("--quickly", None)),
        ("/agent-build retry be brief --budget 20", CommandError::LateOption("--budget")),
        ("/agent-build build --budget", CommandError::Budget),
        ("/agent-build build --budget 0", CommandError::Budget),
        ("/agent-build build --budget -5", CommandError::Budget),
        ("/agent-build build --budget 2,50", CommandError::Budget),
        ("/agent-build build --budget €20", CommandError::Budget),
        ("/agent-build build --budget NaN", CommandError::Budget),
    ] {
        assert_eq!(command(comment), Some(Err(mistake)), "{comment:?}");
    }
}

#[test]
fn talk_about_a_command_is_none() {
    for comment in [
        "Try /agent-build retry",
        "`/agent-build retry`",
        "``a\n/agent-build retry``",
        "```\n/agent-build retry\n```",
        "    /agent-build retry",
        "> /agent-build retry",
        "> They wrote\n/agent-build retry",
        "- /agent-build retry",
        "- Then:\n  /agent-build retry",
        "# /agent-build retry",
        "~~/agent-build retry~~",
        "*Say\n/agent-build retry*",
        "\\/agent-build retry",
        "<!--\n/agent-build retry\n-->",
        "<pre>\n\n/agent-build retry\n\n</pre>",
        "<blockquote>\n\n/agent-build retry\n\n</blockquote>",
        "Say <code>\n/agent-build retry</code>",
        "/agent-builder retry",
        "/agent-build/config.yml is missing",
        "agent-build build fails for me",
        "@agent-build thanks",
    ] {
        assert_eq!(command(comment), None, "{comment:?}");
    }
}

fn markdown() -> impl Strategy<Value = String> {
    let piece = "\n/agent-build |retry |budget|reset|tests-first|--|—|=|[0-9]| |\n|\n\n|- |> |`|```|<code>|\\*|İ|\\PC";
    prop::collection::vec(piece, 0..40).prop_map(|pieces| pieces.concat())
}

proptest! {
    #[test]
    fn a_first_line_decides_whatever_follows((name, verb) in prop::sample::select(&VERBS), rest in markdown()) {
        let found = command(&format!("/agent-build {name}\n\n{rest}")).unwrap().unwrap();
        prop_assert_eq!(Command { text: String::new(), ..found }, Command::plain(verb, ""));
    }

    #[test]
    fn no_comment_is_a_command_once_it_is_quoted(comment in markdown()) {
        let text = command(&comment).and_then(Result::ok).map(|found| found.text).unwrap_or_default();
        prop_assert!(text.len() <= comment.len());
        prop_assert_eq!(command(&format!("> {}", comment.replace('\n', "\n> "))), None);
    }
}
