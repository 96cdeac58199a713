use super::*;

fn of_history(messages: &[&str]) -> Conventions {
    Conventions::new(None, &messages.iter().map(|message| (*message).to_owned()).collect::<Vec<_>>(), "")
}

#[test]
fn a_convention_takes_most_of_at_least_three_commits_with_the_usual_types() {
    let is_conventional = |messages: &[&str]| of_history(messages).commit_types.is_some();

    assert!(is_conventional(&["feat(cart)!: a", "fix: b\n\nWhy.", "docs: c", "Initial commit"]));
    assert!(!is_conventional(&["feat: a", "fix: b"]));
    assert!(!is_conventional(&["feat: a", "fix: b", "docs: c", "Add d", "Add e"]));
    assert!(!is_conventional(&["parser: a", "lexer: b", "net: c"]));
}

#[test]
fn commitlint_settles_it_unless_it_asks_for_another_convention() {
    assert!(Conventions::new(None, &[], "extends: ['@commitlint/config-conventional']").commit_types.is_some());
    assert!(Conventions::new(None, &[], "extends: ['gitmoji']").commit_types.is_none());
}

#[test]
fn signing_off_must_be_the_rule() {
    let signed = "Add a\n\nSigned-off-by: maintainer <maintainer@example.com>";

    assert!(of_history(&[signed; 3]).signs_off);
    assert!(!of_history(&[signed, signed, signed, "Add b"]).signs_off);
    assert!(!of_history(&[]).signs_off);
}

#[test]
fn subjects_are_made_to_conform() {
    let conventions = of_history(&["feat: a", "fix: b", "docs: c", "deps: d"]);
    let cases: [(&str, &[&str], &str); 10] = [
        ("Greet people.", &[], "feat: greet people"),
        ("Greet people", &["test: cover it", "fix(greet): take a name\n\nWhy."], "fix: greet people"),
        ("Greet people", &["Cover it", "docs: say so"], "docs: greet people"),
        ("Fix the failing checks", &[], "fix: fix the failing checks"),
        ("[Bug]: Names are cut off", &[], "fix: names are cut off"),
        ("Feature request: Émigré names", &[], "feat: émigré names"),
        ("GitHub names are cut off", &[], "feat: GitHub names are cut off"),
        ("Fix(cart)!: Empty it", &["feat: other"], "fix(cart)!: Empty it"),
        ("deps: raise the floor", &[], "deps: raise the floor"),
        ("Cart: empty it", &[], "feat: cart: empty it"),
    ];
    for (subject, own, expected) in cases {
        assert_eq!(conventions.conform(subject, own), expected);
    }
    assert_eq!(Conventions::default().conform("Greet people.", &["feat: a"]), "Greet people.");
}

#[test]
fn the_template_is_found_where_github_looks_for_it() {
    let found =
        |paths: &[&str]| template_path(&paths.iter().map(|path| (*path).to_owned()).collect()).map(String::from);
    let (usual, one) = (".github/PULL_REQUEST_TEMPLATE.md", ".github/PULL_REQUEST_TEMPLATE/one.md");

    assert_eq!(found(&["docs/pull_request_template.md", "pull_request_template.txt", one, usual]).unwrap(), usual);
    assert_eq!(found(&["docs/Pull_Request_Template.MD"]).unwrap(), "docs/Pull_Request_Template.MD");
    assert_eq!(found(&[one]).unwrap(), one);
    assert_eq!(found(&[one, ".github/PULL_REQUEST_TEMPLATE/two.md"]), None);
    assert_eq!(found(&["src/pull_request_template.md", "pull_request_template.rs"]), None);
}

#[test]
fn a_template_is_frozen_without_its_comments_and_within_a_size() {
    let frozen = |text: &str| Conventions::new(Some(text), &[], "").template;

    assert_eq!(frozen("<!-- Only advice. -->\r\n"), None);
    assert_eq!(frozen(&"é".repeat(MAX_TEMPLATE_BYTES)).unwrap().len(), MAX_TEMPLATE_BYTES);
}
