use proptest::prelude::*;
use serde::Deserialize;

use super::{criteria, title, visible, without_invisible};

#[derive(Deserialize)]
struct Case {
    name: String,
    body: String,
    criteria: Vec<String>,
}

fn texts(body: &str) -> Vec<String> {
    criteria(body).into_iter().map(|criterion| criterion.text).collect()
}

#[track_caller]
fn assert_every_case(rewrite: impl Fn(&str) -> String) {
    let files = [
        include_str!("../../../../fixtures/issue-shapes/cases.jsonl"),
        include_str!("../../../../fixtures/issue-shapes/variations.jsonl"),
    ];
    let cases: Vec<Case> =
        files.into_iter().flat_map(str::lines).map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(cases.len() > 100);
    let misread = cases.iter().filter_map(|case| {
        let read = texts(&rewrite(&case.body));
        (read != case.criteria).then(|| format!("{}\n  read {read:?}\n  want {:?}\n", case.name, case.criteria))
    });
    let misread: String = misread.collect();
    assert!(misread.is_empty(), "{misread}");
}

fn unix(body: &str) -> String {
    body.replace("\r\n", "\n")
}

#[test]
fn every_case_gives_its_criteria() {
    assert_every_case(str::to_owned);
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    assert_every_case(|body| format!("\u{feff}{}", unix(body).replace('\n', "\r\n")));
    assert_every_case(|body| unix(body).replace('\n', "\r"));
}

#[test]
fn a_title_above_changes_nothing() {
    assert_every_case(|body| format!("# Lend tools to neighbours\n\n{body}"));
    assert_every_case(|body| format!("Lend tools to neighbours\n{body}"));
}

#[test]
fn extra_blank_lines_and_spaces_change_nothing() {
    assert_every_case(|body| format!("\n\n{}\n\n", unix(body).replace("\n\n", "\n\n\n\n")));
    assert_every_case(|body| unix(body).replace('\n', "  \n"));
}

#[test]
fn more_criteria_than_one_issue_can_have_are_not_read() {
    let body = |count| (0..count).fold("## Done when\n".to_owned(), |body, n| body + &format!("- Page {n} loads\n"));
    assert_eq!(criteria(&body(200)).len(), 200);
    assert_eq!(criteria(&body(201)), []);
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    for opener in ["> ", "- ", "[", "*a ", "<details>", "<ul><li>"] {
        let body = format!("## Done when\n- It works\n\n## Notes\n{}x", opener.repeat(10_000));
        assert_eq!(texts(&body), ["It works"], "{opener}");
    }
    let stairs: String = (0..100).map(|depth| format!("{}- [ ] Level {depth} opens\n", "  ".repeat(depth))).collect();
    assert_eq!(criteria(&format!("## Done when\n{stairs}")), []);
}

fn markdown() -> impl Strategy<Value = String> {
    const PIECES: &str = "\n¦\n¦\n\n¦\r¦ ¦    ¦\t¦- ¦1. ¦[ ] ¦> ¦## ¦Acceptance criteria¦\n## Done when\n¦Tasks¦:¦**¦~~¦`¦```¦\
        <!--¦-->¦<¦!¦--¦>¦<?¦?>¦<![CDATA[¦[¦]¦[a]¦[a]: ¦[^a]¦[^a]: ¦(b \"c\")¦(b)¦\"¦\\¦&¦#x200b;¦&zwj;¦\u{200b}¦\u{200d}¦\u{fe0f}¦\
        \u{feff}¦\u{a0}¦\u{c}¦😀¦é¦語¦word¦|¦\n|-|-|\n¦---¦<details>¦</details>¦<summary>¦<p a=¦<li>¦<svg>¦</svg>¦<br>¦Given ¦Then ¦\
        Scenario: ¦Background¦AC1: ¦•";
    prop::collection::vec(prop::sample::select(PIECES.split('¦').collect::<Vec<_>>()), 0..40)
        .prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(1000))]

    #[test]
    fn visible_text_has_nothing_more_to_drop(body in markdown()) {
        let shown = visible(&body);
        prop_assert_eq!(&visible(&shown), &shown);
        prop_assert_eq!(&without_invisible(&shown), &shown);
    }

    #[test]
    fn a_leading_comment_never_shows(body in markdown(), inside in markdown()) {
        prop_assume!(!inside.contains("-->"));
        let shown = visible(&format!("<!-- {inside} secret -->{body}"));
        prop_assert!(!shown.contains("secret"));
    }

    #[test]
    fn any_body_gives_tidy_criteria_and_a_short_title(body in markdown()) {
        for (index, criterion) in criteria(&format!("## Done when\n- {body}")).iter().enumerate() {
            prop_assert_eq!(criterion.id.to_string(), format!("AC{}", index + 1));
            prop_assert!(!criterion.text.is_empty() && without_invisible(&criterion.text) == criterion.text);
        }
        prop_assert!(title(&body).is_none_or(|title| title.chars().count() <= 80));
    }
}
