use super::*;

#[test]
fn ordinary_prose_is_left_alone() {
    for prose in [
        "Rename snake_case to a__b (see notes.md), then re-run.",
        "Write to team@example.com about left-pad@1.3.0!",
        "a < b, b <= c, c > d && 2 * 3 = 6 in ~5 s",
        "It costs $5, or $10 with $HOME set",
        "--force is C# for items[0][1] in C:\\temp",
        "See https://example.com/a_b?x=1&y=2#top.",
        "Keep `@user`, `#3` and ``a`b`` as code; high-5",
        "1.5 times naïve 日本語 👩‍💻",
    ] {
        assert_eq!(inline(prose, 200), prose);
    }
}

#[test]
fn what_would_act_is_escaped_or_shown_as_code() {
    for (text, markdown) in [
        ("Thanks (@acme/team), @maintainer.", "Thanks (`@acme/team`), `@maintainer`."),
        ("Closes #3, fixes acme/shop#4 and GH-5", "Closes `#3`, fixes `acme/shop#4` and `GH-5`"),
        ("fixes https://example.com/a/b/issues/3", "fixes `https://example.com/a/b/issues/3`"),
        ("Returns Vec<String>.", "Returns `Vec<String>`."),
        ("<img src=x> ![a](b)", r"\<img src=x> !\[a\](b)"),
        ("<!-- agent-build:history 12 -->", r"\<\! -- agent-build:history 12 -->"),
        ("&commat;reader", r"\&commat;reader"),
        ("# One\r\n\r\ntwo", r"\# One two"),
        ("1. first", r"1\. first"),
        ("[x] done", r"\[x\] done"),
        ("$a + b$", "$a + `b$`"),
        ("`a|b` | `open", r"`a`\|`b` \| \`open"),
        ("http://example.com/<b>", "`http://example.com/<b>`"),
        ("www.example.com/`a @reader`", "`www.example.com/` `a @reader`"),
        ("@\u{200b}reader \u{202e}\x1b[31mred", "`@reader` red"),
    ] {
        assert_eq!(inline(text, 200), markdown);
    }
}

#[test]
fn a_cut_that_opens_a_code_span_does_not_free_what_was_in_it() {
    assert_eq!(inline("`a @reader b c`", 12), r"\`a `@reader…`");
    assert_eq!(inline("abc", 3), "abc");
    assert_eq!(inline("abc", 0), "");
}

#[test]
fn code_holds_any_text_up_to_its_limit() {
    assert_eq!(code("my  file.rs"), "`my  file.rs`");
    assert_eq!(code("`a`\nb"), "`` `a` b ``");
    assert_eq!(code(""), "` `");
    assert_eq!(code_cell("a | b"), r"`a \| b`");
    assert_eq!(code(&"x".repeat(9000)).chars().count(), 502);
}

#[test]
fn a_quote_keeps_lines_bullets_and_code() {
    let text = "# Plan\n\n\n- ask @reader\n```mermaid\n  a | b\n```\n===";
    assert_eq!(quote(text, 500), "> \\# Plan\n>\n> - ask `@reader`\n> ```text\n>   a | b\n> ```\n> \\===");
    assert_eq!(quote("one\ntwo three", 14), "> one\n> two…");
    assert_eq!(quote(" \n", 14), "");
}

#[test]
fn a_long_log_keeps_both_ends_and_counts_the_gap() {
    let log: String = (100..200).map(|n| format!("\x1b[31mline {n}\x1b[0m\r\n")).collect();
    assert_eq!(
        fenced(&log, 110),
        "```text\nline 100\n[… 856 bytes left out …]\nline 196\nline 197\nline 198\nline 199\n```"
    );
}

#[test]
fn a_fence_outgrows_the_backticks_in_it_but_stays_short() {
    assert_eq!(fenced("```\0", 100), "````text\n```\n````");
    assert!(!fenced(&"`".repeat(300), 1000).contains(&"`".repeat(18)));
}

#[test]
fn a_title_refers_to_nothing_and_skips_no_ci() {
    for (text, title) in [
        ("my-crate: keep Vec<String> for a@b.c [docs]", "my-crate: keep Vec<String> for a@b.c [docs]"),
        ("Fixes #3,\nGH-4 and a/b#5 for @reader", "Fixes # 3, GH 4 and a/b# 5 for @ reader"),
        ("closes https://example.com/a/b/issues/3", "closes https://example.com/a/b/issues/ 3"),
        ("[skip ci] [CI SKIP] [no ci] [skip actions]", "(skip ci) (CI SKIP) (no ci) (skip actions)"),
    ] {
        assert_eq!(plain(text, 72), title);
    }
    assert_eq!(plain("a long subject", 7), "a long…");
}

#[test]
fn a_commit_body_has_no_trailers() {
    let body =
        "Note: why.\r\n\n\n  indented\n\nCo-authored-by: reader <r@example.com>\nskip-checks:true\nRelease-As: 2";
    assert_eq!(
        plain_lines(body, 500),
        "Note: why.\n\n  indented\n\nCo-authored-by - reader <r@example.com>\nskip-checks - true\nRelease-As - 2"
    );
}

#[test]
fn a_cut_body_closes_its_fence_and_details() {
    let body = format!("<details>\n\n````text\n<details>\n```\n{}\n````\n\n</details>", "x".repeat(200));
    assert_eq!(
        fit(body.clone(), 100),
        "<details>\n\n````text\n<details>\n```\n````\n\n</details>\n\n_The rest was cut to fit._"
    );
    assert_eq!(fit(body.clone(), body.len()), body);
}
