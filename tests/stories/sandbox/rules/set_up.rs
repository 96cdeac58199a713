//! Set-up's edits stay out of the files that the implementer edits too.

use super::*;

const SETTINGS: &str = "[paths]\nroot = .\n";
const WRITES_ITS_FOLDER: &str = "sed -i \"s|^root = .*|root = $PWD/$RANDOM|\" settings.ini";

async fn world_with(files: &[(&str, &str)], setup: &str) -> World {
    let world = World::new().await;
    world.commit(files).configure(&json!({"gate": "sh test.sh", "setup": setup}).to_string());
    world
}

fn delivered(world: &World, ran: &Ran, path: &str) -> String {
    world.git(&["show", &format!("{}:{path}", ran.branch())])
}

#[tokio::test]
async fn only_the_implementers_lines_are_delivered_wherever_they_fall() {
    let original = "one\ntwo\nthree\n";
    // A file, what set-up does to it, what the implementer does, and the result.
    let cases = [
        ("after", "s/three/stamp$RANDOM/", "$a mine", "one\ntwo\nthree\nmine"),
        ("before", "s/two/stamp$RANDOM/", "/stamp/i mine", "one\nmine\ntwo\nthree"),
        ("beside", "s/two/stamp$RANDOM/", "s/one/mine/; /three/d", "mine\ntwo"),
        ("appended", "\\$a stamp$RANDOM", "$a mine", "one\ntwo\nthree\nmine"),
        ("removed", "/two/d", "s/three/mine/", "one\ntwo\nmine"),
        ("restored", "s/two/stamp$RANDOM/", "s/stamp.*/two/; $a mine", "one\ntwo\nthree\nmine"),
        ("replaced", "s/two/stamp$RANDOM/", "s/stamp.*/mine/", "one\nmine\nthree"),
        ("untouched", "s/two/stamp$RANDOM/", "", "one\ntwo\nthree"),
    ];
    let setup = cases.map(|(file, edit, ..)| format!("sed -i \"{edit}\" {file}")).join("; ");
    let world = world_with(&cases.map(|(file, ..)| (file, original)), &setup).await;
    let work = cases.map(|(file, _, edit, _)| format!("sed -i '{edit}' {file}")).join("; ");
    world.agents.script("implementer", [delivers(GOOD_EDIT).after(&work)]);

    let ran = world.run().await;

    ran.assert_approved(1);
    for (file, .., expected) in cases {
        assert_eq!(delivered(&world, &ran, file), expected, "{file}");
    }
    assert_eq!(world.agents.order(), ["implementer", "reviewer"]);
}

#[tokio::test]
async fn set_ups_folder_stays_out_of_a_named_file_in_later_rounds_and_on_a_new_copy() {
    let world = world_with(&[("settings.ini", SETTINGS)], WRITES_ITS_FOLDER).await;
    let adds = |line: &str| {
        let commits = json!([{"message": "Set a name", "paths": ["settings.ini"]}]);
        delivers(GOOD_EDIT).after(&format!("echo '{line}' >> settings.ini")).with("commits", commits)
    };
    let stops = adds("b = 2").with("status", json!("blocked"));
    world.agents.script("implementer", [adds("a = 1"), stops, adds("c = 3")]);
    world.agents.script("reviewer", [objects(&["It needs more"]), approves()]);
    let issue = world.build_issue().await;

    world.maintainer().comments(&issue, "/agent-build retry").await;

    let pull = eventually("the pull request", || world.github.pull_requests(REPO).pop()).await;
    assert_eq!(
        world.github.file(REPO, &pull.head, "settings.ini").unwrap(),
        format!("{SETTINGS}a = 1\nb = 2\nc = 3\n")
    );
}

#[tokio::test]
async fn an_edit_that_builds_on_set_ups_goes_back_by_name() {
    let world = world_with(&[("settings.ini", SETTINGS)], WRITES_ITS_FOLDER).await;
    let edit = "sed -i '/^root/s|$|/src|' settings.ini";
    world
        .agents
        .script("implementer", [delivers(GOOD_EDIT).after(edit), delivers("git checkout settings.ini").after(edit)]);

    let ran = world.run().await;

    assert_has(&world.implementer_prompt(1), "settings.ini is edited by set-up too");
    assert_eq!(delivered(&world, ran.assert_approved(1), "settings.ini"), "[paths]\nroot = ./src");
}

#[tokio::test]
async fn a_second_run_of_set_up_stays_out_too_and_so_does_its_folder_in_a_file_that_is_only_named() {
    let setup = "echo \"root = $PWD\" | tee -a repeated >> named; sed -i \"s/^at .*/at $(date +%s%N)/\" stamped";
    let world = world_with(
        &[("repeated", "one\n"), ("named", "one\n"), ("stamped", "at 0\n"), ("setup.sh", setup)],
        "sh setup.sh",
    )
    .await;
    let work = "echo mine >> repeated; cp named /tmp; sh setup.sh; cp /tmp/named .";
    let commits = json!([{"message": "Take a name", "paths": ["greet.sh", "named"]}]);
    world.agents.script("implementer", [delivers(GOOD_EDIT).after(work).with("commits", commits)]);

    let ran = world.run().await;

    assert_eq!(world.changed_on(ran.assert_approved(1).branch()), ["M greet.sh", "M repeated"]);
    assert_eq!(delivered(&world, &ran, "repeated"), "one\nmine");
}

#[tokio::test]
async fn a_file_that_set_up_fills_is_no_breach_and_one_that_the_implementer_fills_is() {
    let world =
        world_with(&[("filled", "\n"), ("stamped", "\n")], "head -c 6M /dev/zero > filled; date > stamped").await;
    let fills = delivers(GOOD_EDIT).after("head -c 6M /dev/zero >> stamped");
    world.agents.script("implementer", [fills, delivers("git checkout -q stamped")]);

    world.run().await.assert_approved(1);

    assert_has(&world.implementer_prompt(1), "stamped is larger than 5 MB");
    assert_lacks(&world.implementer_prompt(1), "filled is larger");
}
