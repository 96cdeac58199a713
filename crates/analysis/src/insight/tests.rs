use proptest::prelude::*;

use super::*;

fn insight(content: &str) -> Option<Insight> {
    checked(content, &[], &[])
}

#[test]
fn a_procedure_becomes_numbered_steps_however_it_is_written() {
    let steps = ["1) Edit schema.sql".to_owned(), " Run  `make gen`".into()];
    let written = [
        checked("To add a table:", &steps, &[]),
        insight("To add a table: 1. Edit schema.sql; 2. Run `make gen`"),
        insight("To add a table: (1) Edit schema.sql, (2) Run `make gen`"),
        insight("To add a table:\r\n- Edit schema.sql\r\n- Run `make gen`\r\n"),
    ];

    for one in written {
        assert_eq!(one.unwrap().content, "To add a table:\n1. Edit schema.sql\n2. Run `make gen`");
    }
    let prose = "It needs Node 20. Version 3. is too old - so is 2. Ask.";
    assert_eq!(insight(prose).unwrap().content, prose);
}

#[test]
fn what_may_hold_a_secret_is_not_kept() {
    for content in [
        "The token is [redacted]",
        "Log in with password=hunter2hunter2",
        "Set API_KEY: 'f3a9c1d27b'",
        "SECRET_KEY=abc123def456",
        "AWS_SECRET_ACCESS_KEY=wJalrXUtnFEMI/K7MDENG/bPxRfiCY",
        "DB_PASS=correcthorse",
        "The password is: hunter2abc",
        "The password is 'correcthorse'",
        "password: correcthorse",
        "The password is `correcthorse`",
        r#"The password is "OPENSESAME""#,
        "Set DB_PASSWORD to hunter2abc",
        "The password for staging is hunter2abc",
        "**Password:** hunter2abc",
        "password => 'hunter2abc'",
        r#"Send {"password": "correcthorse"}"#,
        "Run it with --password hunter2hunter2",
        "The staging password is Tr0ub4dor&3",
        "Use Bearer 9fJ2kLq8ZxA7bN4mW1cV6tY3hG5dS0pE",
        "The signing key is 3f786850e387550fdab836ed7e6dc881de23001b",
        "Connect to postgres://app:s3cret@db/app",
    ] {
        assert_eq!(insight(content), None, "{content}");
    }
    for content in [
        "The password is hashed with argon2id in src/auth/password_hashing_v2.rs",
        "The token is `GITHUB_TOKEN`",
        "Add the token middleware to `src/auth/routes.rs`",
        "Set API_KEY=$KEY before the tests; the token is refreshed hourly",
        "Migrations such as db/migrate/20240101120000_add_index_to_users_on_email.rb are generated",
    ] {
        assert!(insight(content).is_some(), "{content}");
    }
    assert_eq!(checked("Fine", &[], &["password=hunter2hunter2".into()]), None);
}

#[test]
fn rewordings_are_near_and_opposites_are_not() {
    let known = insight("Run the tests with TZ=UTC, or the date tests fail.").unwrap();

    for (other, expected) in [
        ("run tests with TZ=UTC or date tests will fail", true),
        ("The date tests fail: always run the test with TZ=UTC", true),
        ("Never run the tests with TZ=UTC, or the date tests fail.", false),
        ("You can't run the tests with TZ=UTC, or the date tests fail.", false),
        ("Run the tests with LANG=C, or the sort tests fail.", false),
    ] {
        assert_eq!(is_near(&known, &insight(other).unwrap()), expected, "{other}");
    }
}

#[test]
fn a_good_record_outweighs_a_little_relevance() {
    let score = |place: &u32| match place {
        0 => Score { done: 0, failed: 2 },
        6 => Score { done: 9, failed: 0 },
        _ => Score::default(),
    };

    assert_eq!(best((0..20).collect(), score), [1, 6, 2, 3, 4]);
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(256))]

    #[test]
    fn any_text_gives_plain_terms_and_an_insight_that_is_near_itself(text in "(?s)(\\PC|[\"'*:|&!()\\n-]| 1\\. | 2\\) |\\n- ){0,60}") {
        prop_assert!(terms([text.as_str()]).iter().all(|term| term.chars().all(char::is_alphanumeric)));
        if let Some(one) = checked(&text, &[], std::slice::from_ref(&text)) {
            prop_assert!(is_near(&one, &one) && one.tags.len() <= MAX_TAGS);
            prop_assert!(!one.content.contains(|c: char| c.is_control() && c != '\n'));
        }
    }
}
