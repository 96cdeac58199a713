use agent_build_core::CriterionTest;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;

fn receipt(text: &str) -> Receipt {
    let test = CriterionTest {
        criterion: "AC1".parse().unwrap(),
        path: text.into(),
        command: text.into(),
        holds_already: false,
    };
    Receipt {
        toolchain: Toolchain::default(),
        not_run: Vec::new(),
        plan: None,
        has_base_failures: false,
        checks: Vec::new(),
        format: FORMAT,
        base: CommitId("a".repeat(40)),
        tree: TreeId("b".repeat(40)),
        setup: vec![text.into()],
        gate: vec![String::from("make test").into()],
        known_failures: vec![text.into()],
        journey: Some(String::from("make e2e").into()),
        coverage: Coverage { tests: vec![test], steps: vec![text.into()], ..Coverage::default() },
        results: AuditResults {
            commands: vec![OnBase::Fails],
            tests: vec![ChangedTest { path: text.into(), name: Some(text.into()), on_base: OnBase::DoesNotLoad }],
            weakenings: 1,
            base_definition_passes: Some(false),
            mutation: vec![MutationScore { tool: text.into(), caught: 3, survived: 1 }],
        },
    }
}

fn find_with(key: &str, value: Value) -> Result<Option<Receipt>, ReceiptError> {
    let mut json = json!(receipt("true"));
    json[key] = value;
    Receipt::find(&format!("{OPENING}{}{CLOSING}", BASE64_STANDARD.encode(json.to_string())))
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(128))]

    #[test]
    fn any_text_comes_back_from_one_line_that_it_cannot_close(text in "(?s)(.|-->|\"|\\\\|\n){0,40}") {
        let comment = receipt(&text).to_comment(str::to_owned);

        prop_assert_eq!((comment.lines().count(), comment.matches("-->").count()), (1, 1));
        prop_assert_eq!(Receipt::find(&format!("Before\r\n{comment}\r\nAfter")), Ok(Some(receipt(&text))));
    }

    #[test]
    fn a_receipt_that_was_cut_short_is_damaged(at in any::<prop::sample::Index>(), is_closed: bool) {
        let comment = receipt("true").to_comment(str::to_owned);
        let end = OPENING.len() + at.index(comment.len() - OPENING.len() - CLOSING.len());

        let cut = format!("{}{}", &comment[..end], if is_closed { CLOSING } else { "" });

        prop_assert_eq!(Receipt::find(&cut), Err(ReceiptError::Damaged));
    }
}

#[test]
fn secrets_are_taken_out_before_the_encoding_hides_them_but_not_from_the_named_tests() {
    let comment = receipt("login hunter2").to_comment(|text| text.replace("hunter2", "***"));

    assert_eq!(
        Receipt::find(&comment),
        Ok(Some(Receipt { coverage: receipt("login hunter2").coverage, ..receipt("login ***") }))
    );
}

#[test]
fn a_quoted_receipt_is_none() {
    assert_eq!(Receipt::find(&format!("> {}", receipt("true").to_comment(str::to_owned))), Ok(None));
}

#[test]
fn a_newer_format_is_told_from_damage_and_an_unknown_key_is_neither() {
    assert_eq!(find_with("format", json!(FORMAT + 1)), Err(ReceiptError::Newer));
    assert_eq!(find_with("added_later", json!(1)), Ok(Some(receipt("true"))));
}

#[test]
fn a_receipt_that_could_steer_git_or_would_check_nothing_is_damaged() {
    let no_tests = json!({"tests": [], "exempt": []});
    for (key, value) in [("base", json!("--all")), ("tree", json!("")), ("gate", json!([])), ("coverage", no_tests)] {
        assert_eq!(find_with(key, value), Err(ReceiptError::Damaged), "{key}");
    }
}
