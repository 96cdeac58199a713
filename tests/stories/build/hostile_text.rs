//! Text from users, agents and logs stays text in all that we post, and all of it fits.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::json;
use stand_ins::github::Issue;

use super::support::{disputes, rules, shapes};
use crate::world::*;

pub const LINE: &str =
    "Returns Vec<String> for @someone, fixes #77 | <img src=x> ![x](http://example.com/x.png) [skip ci]";

const COST: &str = "<summary>Cost: ";

pub fn hostile() -> String {
    format!(
        "{LINE}\n```\n````\n</details>\n# Forged\n<!-- agent-build:history forged -->\nCo-authored-by: x <x@example.com>"
    )
}

/// Reads Markdown as GitHub does: it acts on what is outside code.
#[track_caller]
pub fn assert_inert(markdown: &str, last_fold: &str) {
    let (mut prose, mut shown, mut html, mut in_block) = (String::new(), String::new(), String::new(), false);
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_block = true,
            Event::End(TagEnd::CodeBlock) => in_block = false,
            Event::Start(Tag::Image { .. } | Tag::Link { .. }) => panic!("a link or an image in:\n{markdown}"),
            Event::Text(text) if !in_block => {
                prose += &text;
                shown += &text;
            }
            Event::Text(text) | Event::Code(text) => shown += &text,
            Event::Html(text) | Event::InlineHtml(text) => html += &text,
            _ => {}
        }
    }
    assert_has(&shown, "Returns Vec<String> for @someone, fixes #77");
    assert!(!prose.contains("@someone") && !prose.contains("#77"), "{markdown}");
    assert!(!html.contains("forged") && !html.contains("<img"), "{markdown}");
    assert_eq!(html.matches("<details>").count(), html.matches("</details>").count(), "{markdown}");
    // Our last section is still ours, so no fence was left open.
    assert_has(&html, last_fold);
    assert_lacks(markdown, "\n# Forged\n\n");
}

fn all_versions(world: &World, issue: &Issue) -> Vec<String> {
    let comments = world.github.bot_comments(issue).into_iter();
    comments.flat_map(|comment| comment.earlier_bodies.into_iter().chain([comment.body])).collect()
}

#[tokio::test]
async fn nothing_acts_in_the_pull_request_its_commits_or_the_history() {
    let world = World::new().await;
    let text = hostile();
    let delivery = delivers(GOOD_EDIT).with("summary", json!(text));
    let commits = json!([{"message": format!("{LINE}\n\n{text}"), "paths": ["greet.sh"]}]);
    world.agents.script("implementer", [delivery.with("commits", commits), disputes("F1", &text)]);
    let review = objects(&[])
        .with("findings", json!([{"severity": "blocking", "path": text, "problem": text}]))
        .with("criteria", json!([{"id": "AC1", "met": true, "evidence": text}]))
        .with("exercised", json!([text]));
    world.agents.script("reviewer", [review]).script("judge", [rules("overruled", &text)]);
    world.agents.script("pm", [shapes(&[&text])]);

    let issue = world.build(LINE, "No criteria here.").await;

    let pull_request = world.pull_request();
    assert_inert(&pull_request.body, COST);
    assert_inert(&world.history(&issue), COST);
    let messages = world.github.git(REPO, &["log", "--format=%B", &format!("main..{}", pull_request.head)]);
    for plain in [&pull_request.title, &messages] {
        assert_has(plain, "Vec<String>");
        for live in ["@someone", "#77", "[skip ci]", "Co-authored-by:"] {
            assert_lacks(plain, live);
        }
    }
}

#[tokio::test]
async fn nothing_acts_in_an_escalation_whoever_said_it() {
    let world = World::new().await;
    let text = hostile();
    world.commit(&[("hostile.txt", &format!("\u{1b}[31m{text}\u{1b}[0m"))]);
    let finding = json!([{"severity": "blocking", "problem": text, "evidence": text, "repro": text}]);
    let red = delivers("echo 'cat hostile.txt; exit 1' > test.sh");
    let blocked = reports(json!({"status": "blocked", "summary": text}));
    world.agents.script("implementer", [blocked, delivers(GOOD_EDIT), red]);
    world.agents.script("reviewer", [objects(&[]).with("findings", finding)]);
    world.agents.script("pm", [reports(json!({"questions": [text]}))]);

    for (body, reason) in [("", "needs_spec"), (SPEC, "blocked"), (SPEC, "gate_red")] {
        let escalation = world.escalation(&world.build(TITLE, body).await);

        assert_has(&escalation, &format!("Reason: `{reason}`"));
        assert_inert(&escalation, COST);
        assert_lacks(&escalation, "\u{1b}");
    }
}

#[tokio::test]
async fn a_comment_that_copies_our_marker_is_never_taken_for_ours() {
    let world = World::new().await;
    let pause = Pause::new();
    world.agents.script("implementer", [delivers("").paused(&pause)]);
    let issue = world.open_issue(TITLE, SPEC).await;
    world.label(&issue).await;
    pause.reached().await;
    let copy = world.history(&issue).lines().next().unwrap().replace(":history", ":stop");
    world.github.user("reporter").comments(&issue, &copy).await;

    pause.release();

    world.settled(&issue).await;
    assert_has(&world.escalation(&issue), "nothing was changed");
}

/// Everything as long as it may be, in letters of several bytes and in ones that need escaping.
async fn at_the_limits(verdict: &str, severity: &str) -> (World, Issue) {
    let world = World::new().await;
    world.configure("gate: sh test.sh\nmax_rounds: 1\n");
    let long = |number: usize| format!("Number {number} {}", "語*|".repeat(80));
    let criteria: String = (1..=120).map(|number| format!("- [ ] {}\n", long(number))).collect();
    let met = (1..=120).map(|number| json!({"id": format!("AC{number}"), "met": true, "evidence": long(number)}));
    let findings = (1..=200).map(|number| json!({"severity": severity, "path": long(0), "problem": long(number)}));
    let review = json!({
        "verdict": verdict,
        "criteria": met.collect::<Vec<_>>(),
        "findings": findings.collect::<Vec<_>>(),
        "exercised": (1..=100).map(long).collect::<Vec<_>>(),
    });
    world.agents.script("implementer", [delivers(GOOD_EDIT).with("summary", json!(long(0).repeat(200)))]);
    world.agents.script("reviewer", [reports(review)]);
    let issue = world.build(&"語".repeat(256), &format!("## Acceptance criteria\n\n{criteria}")).await;
    assert!(all_versions(&world, &issue).iter().all(|body| body.len() <= 65_536));
    (world, issue)
}

#[tokio::test]
async fn the_longest_pull_request_fits_and_keeps_its_last_sections() {
    let (world, _) = at_the_limits("approve", "minor").await;

    let body = world.pull_request().body;
    assert!(body.len() <= 65_536 && body.starts_with("Closes #1\n"));
    for part in ["| AC1 |", "**F1**", "cut to fit", "| `sh test.sh` | ✅", "says it exercised", "<summary>Cost: "] {
        assert_has(&body, part);
    }
}

#[tokio::test]
async fn the_longest_escalation_fits_and_still_says_what_to_do() {
    let (world, issue) = at_the_limits("request_changes", "blocking").await;

    for part in ["What to do next", "**F1**", "kept on the branch", "Reason: `max_rounds`"] {
        assert_has(&world.escalation(&issue), part);
    }
}
