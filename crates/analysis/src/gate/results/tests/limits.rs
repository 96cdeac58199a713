use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;

#[test]
fn passes_past_the_limit_are_counted_and_displace_no_failure() {
    let passes: String = (0..=MAX_CASES).map(|n| format!("ok {} - passes {n}\n", n + 1)).collect();
    let failures: String =
        (0..=MAX_MESSAGES).map(|n| format!("not ok 2 - fails {n}\n# {}\n", "é".repeat(9000))).collect();
    let results = read(&(passes + &failures));

    assert_eq!(results.passed as usize, MAX_CASES + 1);
    assert_eq!(results.cases.len(), MAX_CASES + MAX_MESSAGES + 1);
    assert!(results.lists_every_failure());
    let length = |case: &Case| if let CaseResult::Failed { message, .. } = &case.verdict { message.len() } else { 0 };
    assert_eq!(results.failures().filter(|case| length(case) > 0).count(), MAX_MESSAGES);
    assert!(results.failures().all(|case| length(case) <= MAX_MESSAGE_BYTES));
}

#[test]
fn failures_past_the_limit_are_not_taken_for_a_full_list() {
    let failures: String = (1..=MAX_FAILURES + 1).map(|n| format!("not ok {n} - fails {n}\n")).collect();
    assert!(!read(&failures).lists_every_failure());
}

#[test]
fn a_run_between_floods_is_read() {
    let flood = "noise\n".repeat(5 * 1000) + &"x".repeat(100_000) + "\n";
    assert_eq!(read(&format!("{flood}{}{flood}", recording("cargo.txt"))), recorded("cargo.txt"));
}

#[test]
fn a_report_expands_no_entity_and_may_not_nest_without_end() {
    let entity = r#"<!DOCTYPE t [<!ENTITY a "aaaa">]><testsuite><testcase name="&a;"/></testsuite>"#;
    assert_eq!(read_with("", &[entity]).cases[0].name, "&a;");
    assert!(read_with("", &[&"<testsuite>".repeat(100_000)]).stopped_early);
}

fn all_lines() -> Vec<String> {
    recording_names().iter().flat_map(|name| recording(name).lines().map(String::from).collect::<Vec<_>>()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(128))]

    #[test]
    fn chunks_colours_and_line_endings_do_not_matter(name in select(recording_names()), size in 1..200usize) {
        let output = recording(&name);
        let dressed: String = output.lines().map(|line| format!("\x1b[1;31m{line}\x1b[0m\r\n")).collect();
        let mut reader = Reader::default();
        dressed.as_bytes().chunks(size).for_each(|chunk| reader.push(chunk));
        prop_assert_eq!(reader.finish("make test", "/repo", false, std::iter::empty()), read(&output));
    }

    #[test]
    fn any_mixture_of_broken_output_is_read(
        pieces in prop::collection::vec((any::<Index>(), 1..30usize, any::<Index>(), "\\PC{0,3}\n?"), 0..20),
    ) {
        static LINES: std::sync::LazyLock<Vec<String>> = std::sync::LazyLock::new(all_lines);
        let mut output = String::new();
        for (start, lines, end, junk) in pieces {
            let piece = LINES[start.index(LINES.len())..].iter().take(lines).cloned().collect::<Vec<_>>().join("\n");
            output += message::cut(&piece, end.index(2 * piece.len() + 1));
            output += &junk;
        }
        let results = read_with(&output, &[&format!("<testsuite>{output}")]);
        prop_assert!(results.failures().count() <= results.failed as usize);
        prop_assert!(results.cases.iter().all(|case| case.name.is_empty() || case.answers_to("*")));
    }
}
