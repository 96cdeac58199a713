use serde_json::json;

use super::{PULL, SHOP, each, heard, listen, names, open_pull, shop};
use crate::github::ReviewState::{Approved, ChangesRequested};

#[tokio::test]
async fn a_reply_goes_to_a_threads_first_comment_and_makes_a_review() {
    let (github, _, client) = shop().await;
    let (pull, maintainer) = (open_pull(&github, &client).await, github.user("maintainer"));
    listen(&github, &["pull_request_review", "pull_request_review_comment"]).await;
    let (review, sent) = maintainer.reviews(&pull, ChangesRequested, "", &[("slug.rs", 2, "Why?")]).all_withheld();
    assert_eq!(names(&sent), ["pull_request_review.submitted", "pull_request_review_comment.created"]);
    let (first, announced) = (review.comments[0].id, &sent[0].payload()["review"]);
    assert!(announced["state"] == "changes_requested" && announced["body"].is_null());
    let reply = async |to: u64| client.post(&format!("{PULL}/comments/{to}/replies"), json!({"body": "Because"})).await;

    let ours = reply(first.0).await.json["id"].as_u64().unwrap();
    assert_eq!((reply(ours).await.status, reply(1).await.status), (422, 404));
    let again = maintainer.reviews_with_replies(&pull, Approved, "Fine", &[], &[(first, "I see")]).await;
    maintainer.dismisses(&pull, &review).await;
    for other in [github.ghost(), github.user("linter[bot]")] {
        other.replies(&pull, first, "Noted").await;
    }

    let states = each(&client.get(&format!("{PULL}/reviews?per_page=3")).await.json, "state");
    assert_eq!(states, json!(["DISMISSED", "COMMENTED", "APPROVED"]));
    assert_eq!(client.get(&format!("{PULL}/reviews/{}", again.id)).await.json["body"], "Fine");
    assert_eq!(client.get(&format!("{PULL}/reviews/{}/comments", again.id)).await.json[0]["in_reply_to_id"], first.0);
    assert_eq!((github.replies(&pull, first).len(), heard(&github, "pull_request_review.submitted").await), (4, 4));
}

#[tokio::test]
async fn an_inline_comment_follows_its_line_until_that_changes() {
    let (github, _, client) = shop().await;
    let pull = open_pull(&github, &client).await;
    github.user("reader").reviews(&pull, ChangesRequested, "", &[("slug.rs", 1, "One"), ("slug.rs", 2, "Two")]).await;

    github.commit(SHOP, "agent/1", &[("slug.rs", "zero\nuno\ntwo\n")]);

    let comments = client.get(&format!("{PULL}/comments")).await.json;
    assert_eq!([each(&comments, "line"), each(&comments, "original_line")], [json!([null, 3]), json!([1, 2])]);
    assert_eq!(comments[1]["diff_hunk"], "@@ -0,0 +1,3 @@\n+one\n+two");
}
