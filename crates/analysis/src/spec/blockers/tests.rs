use proptest::prelude::*;

use super::{MAX_BLOCKERS, blockers};

fn numbers(body: &str) -> Vec<u64> {
    blockers(body).iter().filter_map(|blocker| blocker.number_in("acme/shop")).collect()
}

#[test]
fn blockers_are_read_as_people_write_them() {
    let cases: &[(&str, &[u64])] = &[
        ("Blocked by #12", &[12]),
        ("This is blocked on #12.", &[12]),
        ("BLOCKED BY: #12, #13 and #14", &[12, 13, 14]),
        ("Blocked-by: #12\r\nBlocked-by: #13\r\nBlocked-by: #12", &[12, 13]),
        ("**Blocked by**: #12", &[12]),
        ("**Blocked by:** [#12](https://github.com/acme/shop/issues/12)", &[12]),
        ("Blocked\u{a0}by\u{a0}#12", &[12]),
        ("Blocked by issue #12 (the login) and PR #13", &[12, 13]),
        ("Blocked by GH-12", &[12]),
        ("Blocked by #12/#13", &[12, 13]),
        ("Blocked by #12,\n#13", &[12, 13]),
        ("Blocked by https://github.com/acme/shop/issues/12#issuecomment-99, #13", &[12, 13]),
        ("Blocked by <https://github.com/Acme/Shop/pull/12/files>", &[12]),
        ("Blocked by acme/other#11, acme/shop#12", &[12]),
        ("| Blocked by | #12 |\n|---|---|", &[12]),
        ("### Blocked by\n\n#12\n\n### Related\n\n#13", &[12]),
        ("Blocked by:\n- [ ] #12 the login\n- a decision\n- [x] #13, see #14\n\nAlso:\n- #15", &[12, 13]),
        ("Blocked by:\n\n1. #12\n\n2. #13", &[12, 13]),
        ("Blocked by #12, which #13 explains", &[12]),
        ("Blocked by #12\n\n#13 is related", &[12]),
        ("Blocked by ~~#12~~ #13", &[13]),
    ];
    for (body, expected) in cases {
        assert_eq!(numbers(body), *expected, "{body:?}");
    }
}

#[test]
fn talk_about_blocking_blocks_nothing() {
    for body in [
        "Not blocked by #12",
        "It isn’t blocked by #12",
        "No longer blocked by #12",
        "It was blocked by #12",
        "Unblocked by #12",
        "Note that #11 is blocked by #12",
        "~~Blocked by #12~~",
        "> Blocked by #12",
        "`Blocked by #12`",
        "```\nBlocked by #12\n```",
        "<!-- Blocked by #12 -->",
        "The request is blocked by CORS, see #12",
        "The text is blocked by #12abef boxes",
        "### Blocked by\n\n_No response_\n\n### Related\n\n- #12",
    ] {
        assert_eq!(numbers(body), [0; 0], "{body:?}");
    }
}

fn markdown() -> impl Strategy<Value = String> {
    let piece = "Blocked by| |\n|\n\n|- |> |~~|`|```|:|, |#[0-9]{1,12}|a/b#1|https://h/a/b/pull/2|\\(|\\)|\\PC";
    prop::collection::vec(piece, 0..60).prop_map(|pieces| pieces.concat())
}

proptest! {
    #[test]
    fn a_leading_list_is_read_in_order_up_to_the_limit(named in prop::collection::btree_set(1..999_u64, 1..30), rest in markdown()) {
        let list: Vec<String> = named.iter().map(|number| format!("#{number}")).collect();
        let found = numbers(&format!("Blocked by {}.\n\n{rest}", list.join(", ")));
        prop_assert!(found.len() <= MAX_BLOCKERS);
        prop_assert!(found.starts_with(&named.into_iter().take(MAX_BLOCKERS).collect::<Vec<_>>()));
    }

    #[test]
    fn nothing_in_a_quote_blocks(body in markdown()) {
        prop_assert_eq!(blockers(&format!("> {}", body.replace('\n', "\n> "))), []);
    }
}
