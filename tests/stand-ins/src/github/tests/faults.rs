use serde_json::json;

use super::{COMMENTS, shop};
use crate::github::{Fault, GitHub, Hold};

const ROUTE: &str = "/repos/{o}/{r}/issues/{n}/comments";

#[tokio::test]
async fn faults_take_turns_and_fail_before_or_after_the_write() {
    let (github, issue, client) = shop().await;
    github.intercept("POST", ROUTE, 1, Fault::pass());
    github.intercept("POST", ROUTE, 2, Fault::before(429).header("retry-after", "1").message("Slow down"));
    github.intercept("POST", ROUTE, 1, Fault::after(502));

    let mut answers = Vec::new();
    for body in ["a", "b", "c", "d", "e"] {
        answers.push(client.post(COMMENTS, json!({"body": body})).await);
    }

    assert_eq!(github.statuses("POST", ROUTE), [201, 429, 429, 502, 201]);
    assert!(answers[1].headers["retry-after"] == "1" && answers[1].json["message"] == "Slow down");
    assert_eq!(github.comments(&issue).iter().map(|comment| &*comment.body).collect::<String>(), "ade");
}

#[tokio::test]
async fn a_held_write_lands_or_not_as_the_test_decides_though_its_caller_is_gone() {
    let (before, after) = (Fault::hold_before as fn(&Hold) -> Fault, Fault::hold_after as fn(&Hold) -> Fault);
    for (fault, release, while_held, at_the_end) in [(before, true, 0, 1), (before, false, 0, 0), (after, false, 1, 1)]
    {
        let (github, issue, client) = shop().await;
        let hold = Hold::new();
        github.intercept("POST", ROUTE, 1, fault(&hold));

        tokio::select! {
            _ = client.post(COMMENTS, json!({"body": "Hello"})) => panic!("the call was not held"),
            () = hold.reached() => {}
        }
        assert_eq!(github.comments(&issue).len(), while_held);
        if release {
            hold.release().await
        } else {
            hold.discard().await
        }

        assert_eq!(github.comments(&issue).len(), at_the_end);
    }
}

#[tokio::test]
#[should_panic(expected = "no route POST /repos/{o}/{r}/pull")]
async fn intercepting_an_unknown_route_is_a_mistake_in_the_test() {
    GitHub::start().await.intercept("POST", "/repos/{o}/{r}/pull", 1, Fault::before(500));
}
