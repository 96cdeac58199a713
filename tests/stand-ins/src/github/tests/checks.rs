use serde_json::{Value, json};

use super::{SHOP, installation, open_pull, shop};

const RUNS: &str = "/repos/acme/shop/check-runs";

fn output(summary: &str, annotations: usize) -> Value {
    let annotation =
        json!({"path": "a", "start_line": 1, "end_line": 1, "annotation_level": "notice", "message": "Hm"});
    json!({"title": "Receipt", "summary": summary, "annotations": vec![annotation; annotations]})
}

#[tokio::test]
async fn a_check_run_gathers_annotations_and_a_newer_one_hides_it() {
    let (github, _, client) = shop().await;
    let sha = open_pull(&github, &client).await.head_sha;
    let run = json!({"name": "receipt", "head_sha": sha, "external_id": "b1", "output": output("First", 50)});
    let id = client.post(RUNS, run.clone()).await.json["id"].clone();

    let change = json!({"conclusion": "success", "output": output("Second", 2)});
    let changed = client.call("PATCH", &format!("{RUNS}/{id}"), change).await.json;
    assert_eq!((&changed["status"], &changed["pull_requests"][0]["number"]), (&json!("completed"), &json!(2)));
    let [stored] = &github.bot_check_runs(SHOP)[..] else { panic!("not one run") };
    assert_eq!((&*stored.summary, &*stored.external_id, stored.annotations.len()), ("Second", "b1", 52));
    assert_eq!(client.get(&format!("{RUNS}/{id}/annotations?page=2")).await.json.as_array().unwrap().len(), 22);

    client.post(RUNS, run).await;
    for (query, count) in [("", 1), ("filter=all", 2), ("check_name=receipt&app_id=4242", 1), ("check_name=ci", 0)] {
        let listed = client.get(&format!("/repos/acme/shop/commits/agent/1/check-runs?{query}")).await;
        assert_eq!(listed.json["total_count"], count, "{query}");
    }
}

#[tokio::test]
async fn a_check_run_needs_a_commit_the_permission_and_an_output_within_the_limits() {
    let (github, _, client) = shop().await;
    let sha = github.git(SHOP, &["rev-parse", "main"]);
    let run = |sha: &str, output| json!({"name": "receipt", "head_sha": sha, "output": output});

    for (body, violations) in [
        (run(&"1".repeat(40), output("", 0)), 0),
        (run(&sha, output(&"é".repeat(40_000), 0)), 0),
        (run(&sha, output(&"x".repeat(65_536), 0)), 1),
        (run(&sha, output("", 51)), 1),
    ] {
        assert_eq!((client.post(RUNS, body).await.status, github.take_violations().len()), (422, violations));
    }
    let reader = installation(&github, json!({"permissions": {"checks": "read"}})).await;
    assert_eq!(reader.post(RUNS, run(&sha, output("", 0))).await.status, 403);
    assert_eq!(github.check_runs(SHOP), []);
}
