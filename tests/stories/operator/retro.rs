//! A week in which one of everything happens.

use serde_json::{Value, json};

use super::visitor::Visitor;
use super::*;

#[tokio::test]
async fn it_tells_where_the_money_went_and_what_came_of_it() {
    let world = World::new().await;
    assert_has(&world.cli(&["retro"]).await.stdout, "No build since");
    // The puppet counts the turns of a role that no build has, so this gate flakes once on a change and once on the base.
    world.agents.on("counter", |asked| reports(json!(asked.nth)));
    let count = format!(
        r#"curl -sS -d '{{"role": "counter", "round": 1, "prompt": ""}}' http://{}/turn"#,
        world.agents.address()
    );
    world.commit(&[("flaky.sh", &format!("! {count} | grep -q 'report\\W*:[13],'\n"))]);
    world.configure("update: on_request\nsetup: sleep 0.1\ngate: [sh test.sh, sh flaky.sh]\n");
    let edit = |cost| delivers(&format!("{GOOD_EDIT}; echo '# {cost}' >> greet.sh")).costing(cost);
    let red = delivers("echo 'echo Bye' > greet.sh").costing(0.5);
    world
        .agents
        .script("implementer", [edit(1.0), red, edit(0.25), edit(2.0), edit(3.0), gives_up("No way.").costing(4.0)]);
    world.agents.script("reviewer", [approves(), objects(&["Too long"]), approves()]);
    for title in ["Straight through", "Repaired, and two rounds", "Unwanted", "Hopeless"] {
        world.build(title, SPEC).await;
    }
    let [straight, repaired, unwanted] = &world.github.pull_requests(REPO)[..] else { panic!("three are opened") };
    world.maintainer().closes(&unwanted.issue).await;
    world.maintainer().merges(straight).await;
    drop(
        world
            .maintainer()
            .pushes(
                REPO,
                &repaired.head,
                &[("greet.sh", &world.github.file(REPO, "main", "greet.sh").unwrap())],
                "Take the greeting back",
            )
            .withheld(),
    );
    world.maintainer().merges(repaired).await;
    let mut retro = Value::Null;
    for _ in 0..600 {
        retro = json_of(&world, &["retro", "--since", "1d"]).await;
        if retro["pull_requests"]["open"] == 0 {
            break;
        }
    }

    assert_eq!(retro["pull_requests"], json!({"open": 0, "merged_unchanged": 1, "merged_changed": 1, "closed": 1}));
    assert_eq!(retro["rounds_to_approval"], json!([{"rounds": 1, "builds": 2}, {"rounds": 2, "builds": 1}]));
    assert_eq!(retro["stops"], json!([{"name": "blocked", "count": 1}]));
    assert_eq!(retro["flaky_tests"], json!([{"repository": REPO, "test": "sh flaky.sh", "count": 1}]));
    assert_eq!(retro["spend"]["cost_usd"], 10.75);
    let losses: Value =
        retro["losses"].as_array().unwrap().iter().map(|loss| json!([loss["cause"], loss["cost_usd"]])).collect();
    assert_eq!(losses, json!([["stopped:blocked", 4.0], ["pull_closed", 3.0], ["later_rounds", 2.0]]));
    assert!(["model_ms", "gate_ms", "setup_ms"].iter().all(|kind| retro["time"][kind].as_u64() > Some(0)), "{retro}");
    insta::assert_snapshot!(steady(&world.cli(&["retro"]).await.stdout));
    let operator = Visitor::logged_in(&world).await;
    assert_has(&operator.get("/retro").await.text(), "Builds that stopped with blocked: $4.00");
    for since in ["soon", "400d"] {
        assert_eq!(operator.get(&format!("/retro?since={since}")).await.status, 400);
    }
}
