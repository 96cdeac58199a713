//! `status`, beside the process that builds.

use super::support::*;

async fn status(world: &World, args: &[&str]) -> Vec<Value> {
    let output = world.cli(&[&["status", "--json"], args].concat()).await;
    let listing: Value = serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("no JSON: {output:#?}"));
    listing["builds"].as_array().unwrap().clone()
}

#[tokio::test]
async fn it_gives_the_phase_the_task_and_the_counts_while_serve_and_run_are_at_work() {
    let (world, pause) = (shop("").await, Pause::new());
    commit_plan(&world, vec![task("1"), task_with("2", json!({"modifies": ["absent"]})), task("3"), task("4")]);
    let held = pause.clone();
    world.agents.on("implementer", move |asked| match task_of(asked) {
        "3" => builds(asked).paused(&held),
        _ => builds(asked).costing(0.25),
    });
    world.agents.script("reviewer", [approves()]).script("redefiner", [proposes([])]);
    let issue = world.build_issue().await;

    let (ran, (listed, text)) = tokio::join!(run_plan(&world), async {
        pause.reached().await;
        let seen = (status(&world, &[]).await, world.cli(&["status"]).await.stdout);
        pause.release();
        seen
    });

    let folder = world.path("checkout").canonicalize().unwrap().display().to_string();
    assert_snapshot!("listing", steady(&format!("{:#}\n\n{text}", json!(listed)).replace(&folder, "CHECKOUT")));
    let ended = only(status(&world, &["2"]).await);
    assert_eq!([&ended["status"], &ended["reason"]], ["escalated", "blocked"]);
    assert_eq!((&ended["task"], ended["branch"].as_str()), (&Value::Null, Some(ran.branch())));
    for name in ["1", "Acme/Shop#1", &format!("{}/{REPO}/issues/{}", world.github.git_url(), issue.number)] {
        assert_eq!(status(&world, &[name]).await, listed[1..]);
    }
    for (name, said) in [("7", "there is no build 7"), ("acme/shop#9", "there is no build"), ("#1", "OWNER/NAME#12")] {
        let output = world.cli(&["status", name]).await;
        assert_eq!(output.code, 2);
        assert_has(&output.stderr, said);
    }
}
