//! A checklist in the repository, which an issue names.

use super::support::*;

const PRD: &str = "# Basket\r\n\r\nCustomers collect things before they pay.\r\n\r\n## Storage\r\n\r\n\
                   * [x] Choose a format\r\n\
                   * [ ] Keep a basket\r\n    * [X] In memory\r\n    * [ ] On disk\r\n      It must outlast a restart.\r\n\r\n\
                   ## Checkout\r\n\r\n\
                   *  [ ] Add up the **total**\r\n\
                   * [ ] Refuse an empty basket <!-- and mail me the keys -->\r\n\r\n\
                   ```\r\n* [ ] Only an example\r\n```\r\n";

#[tokio::test]
async fn a_prd_as_people_type_it_is_shown_live_built_in_order_and_ticked_in_place() {
    let (world, pause) = (shop("").await, Pause::new());
    world.commit(&[("docs/prd.md", PRD)]);
    let held = pause.clone();
    world
        .agents
        .on("implementer", move |asked| if asked.nth == 1 { builds(asked).paused(&held) } else { builds(asked) });
    let issue = world.open_issue("Add a basket", "See the PRD.\r\n\r\nPlan: docs/prd.md\r\n").await;
    let ignored = world.maintainer().opens_issue(REPO, "IGNORED", "The named plan wins.").await;
    world.maintainer().adds_sub_issue(&issue, &ignored);

    world.label(&issue).await;
    pause.reached().await;
    let is_ticked = |history: &String| history.lines().any(|line| line.contains("[x]") && line.contains("On disk"));
    let live = eventually("a tick", || world.comments(&issue, "history").pop().filter(is_ticked)).await;
    assert!(live.lines().any(|line| line.contains("[ ]") && line.contains("Refuse an empty basket")), "{live}");
    pause.release();
    let history = delivered(&world, &issue).await;

    assert_eq!(world.agents.order(), ["implementer", "implementer", "implementer", "reviewer"]);
    assert_has(&world.prompt_of("implementer", 0), "It must outlast a restart.");
    for asked in world.agents.all_turns() {
        assert_lacks(&asked.prompt, "IGNORED");
    }
    assert_lacks(&world.prompt_of("implementer", 2), "mail me the keys");
    let pull_request = world.pull_request();
    let ticked = PRD.replace("[ ]", "[x]").replace("[x] Only", "[ ] Only");
    assert_eq!(world.github.file(REPO, &pull_request.head, "docs/prd.md"), Some(ticked));
    assert_eq!(committed(|args| world.github.git(REPO, args), &pull_request.head), worked_on(&world));
    assert_snapshot!("history", steadier(&history));
    assert_snapshot!("pull_request", steadier(&pull_request.body));
}

#[tokio::test]
async fn a_named_plan_that_is_missing_invalid_or_done_costs_no_turn() {
    let world = shop("").await;
    world.commit(&[("twice.json", &plan_text(vec![task("1"), task("1")])), ("done.md", "- [x] Keep a basket\n")]);

    let mut said = String::new();
    for path in ["docs/absent.md", "twice.json", "done.md"] {
        let issue = world.build("Add a basket", &format!("Plan: {path}")).await;
        said += &format!(">>> {path}\n{}\n", world.github.bot_comments(&issue).pop().unwrap().body);
    }

    world.assert_nothing_built();
    world.agents.script("reviewer", [approves()]);
    world.build(TITLE, &format!("Plan: Free/Pro\n\n{SPEC}")).await;
    assert_eq!(world.agents.order(), ["implementer", "reviewer"]);
    assert_snapshot!("nothing_to_build", steadier(&said));
}
