//! Mirrors and caches whose files were emptied or lost are made again, and change no verdict.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::*;

fn files(dir: &Path) -> Vec<PathBuf> {
    WalkDir::new(dir)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .map(|it| it.into_path())
        .collect()
}

fn empty(file: &Path) {
    std::fs::remove_file(file).unwrap();
    std::fs::write(file, "").unwrap();
}

fn in_mirror(world: &World, ending: &str) -> PathBuf {
    only(files(&world.path("data/mirrors")).into_iter().filter(|file| file.ends_with(ending)).collect())
}

fn loose_object(world: &World, name: &str) -> PathBuf {
    // GitHub has the checkout's files in a commit of its own.
    let id =
        world.git(&["--git-dir", in_mirror(world, "ready").parent().unwrap().to_str().unwrap(), "rev-parse", name]);
    in_mirror(world, &format!("{}/{}", &id[..2], id[2..].trim()))
}

#[tokio::test]
async fn a_damaged_mirror_is_made_again_and_its_settings_are_never_read_as_absent() {
    let world = World::new().await;
    world.configure("gate: sh test.sh && echo configured\n").build_issue().await;
    let damages: [&dyn Fn(); 4] = [
        &|| empty(&loose_object(&world, "refs/base^{tree}")),
        &|| std::fs::remove_file(loose_object(&world, "refs/base:.github/agent-build.yml")).unwrap(),
        &|| empty(&in_mirror(&world, "refs/base")),
        &|| empty(&in_mirror(&world, "HEAD")),
    ];

    for (number, damage) in (1..).zip(damages) {
        damage();
        let history = world.history(&world.build_issue().await);

        assert_has(&history, "Pull request opened");
        assert_has(&history, "echo configured");
        assert_eq!(world.log().matches("is damaged, and is made again").count(), number);
    }
    assert_lacks(&world.log(), "trying again");
}

#[tokio::test]
async fn damage_under_a_turn_costs_no_second_turn() {
    let damages: [fn(&World); 3] = [
        |world| empty(&loose_object(world, "refs/base^{tree}")),
        |world| empty(&loose_object(world, "refs/base")),
        |world| std::fs::remove_file(loose_object(world, "refs/base:greet.sh")).unwrap(),
    ];
    for damage in damages {
        let (world, pause) = (World::new().await, Pause::new());
        world.agents.script("implementer", [delivers(GOOD_EDIT).paused(&pause)]);
        let issue = world.open_issue(TITLE, SPEC).await;
        world.label(&issue).await;
        pause.reached().await;

        damage(&world);
        pause.release();
        world.settled(&issue).await;

        assert_delivered_once(&world, &issue);
        assert_eq!(world.agents.order(), ["implementer", "reviewer"]);
        assert_has(&world.log(), "is damaged, and is made again");
    }
}

#[tokio::test]
async fn an_odd_commit_in_the_history_is_no_damage() {
    let world = World::new().await;
    world.configure("setup: 'false'\ngate: sh test.sh\n");
    let (tree, parent) = (world.git(&["rev-parse", "HEAD^{tree}"]), world.git(&["rev-parse", "HEAD"]));
    let people =
        "author A <a@example.com> 1 +0000\nauthor B <b@example.com> 1 +0000\ncommitter A <a@example.com> 1 +0000";
    std::fs::write(world.path("odd"), format!("tree {tree}\nparent {parent}\n{people}\n\nOdd\n")).unwrap();
    let odd = world.git(&["hash-object", "-t", "commit", "-w", "--literally", world.path("odd").to_str().unwrap()]);
    world.git(&["reset", "--hard", &odd]);

    world.run().await;

    assert!(loose_object(&world, &odd).exists());
    assert_eq!(std::fs::read_to_string(in_mirror(&world, "checked")).unwrap(), "sound");
}

#[tokio::test]
async fn a_base_whose_files_were_emptied_is_set_up_again() {
    let world = World::new().await;
    world.configure("setup: echo sound > ~/tool\ngate: sh test.sh && grep sound ~/tool\n");
    world.agents.on("implementer", |asked| {
        delivers(&format!("cat ~/tool test.sh; {GOOD_EDIT}; echo '# {}' >> greet.sh", asked.nth))
    });
    world.run().await.assert_approved(1);

    for name in ["home/tool", "repo/test.sh"] {
        let sound = |file: &PathBuf| file.ends_with(name) && !file.ancestors().any(|dir| dir.join("damaged").exists());
        let file = only(files(&world.path("data/bases")).into_iter().filter(sound).collect());
        empty(&file);
        world.run().await.assert_approved(1);
    }

    let turns = world.agents.turns("implementer");
    assert_has(&turns[0].printed, "sound");
    assert_eq!([&turns[1].printed, &turns[2].printed], [&turns[0].printed; 2]);
}

#[tokio::test]
async fn the_implementer_leaves_a_base_that_another_build_found_damaged_and_keeps_its_work() {
    let (world, pause) = (World::new().await, Pause::new());
    world.configure("setup: echo sound > ~/tool\ngate: sh test.sh && grep sound ~/tool\n");
    world.agents.on("implementer", |asked| match asked.nth {
        0 => delivers(&format!("{GOOD_EDIT}; echo '# first' >> greet.sh")),
        _ => delivers(&format!("cat ~/tool greet.sh; {GOOD_EDIT}")),
    });
    world.agents.script("reviewer", [objects(&["It needs more"]).paused(&pause), approves()]);
    let issue = world.open_issue(TITLE, SPEC).await;
    world.label(&issue).await;
    pause.reached().await;

    empty(&only(files(&world.path("data/bases")).into_iter().filter(|file| file.ends_with("home/tool")).collect()));
    assert_has(&world.history(&world.build_issue().await), "Pull request opened");
    pause.release();
    world.settled(&issue).await;

    assert_has(&world.history(&issue), "Pull request opened");
    let printed = &world.agents.turns("implementer")[2].printed;
    assert!(printed.contains("sound") && printed.contains("# first"), "{printed}");
}
