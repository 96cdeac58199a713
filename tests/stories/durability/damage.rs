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
    let id = world.git(&["rev-parse", name]);
    in_mirror(world, &format!("{}/{}", &id[..2], id[2..].trim()))
}

#[tokio::test]
async fn a_damaged_mirror_is_made_again_and_its_settings_are_never_read_as_absent() {
    let world = World::new().await;
    world.configure("gate: sh test.sh && echo configured\n").build_issue().await;
    let damages: [&dyn Fn(); 4] = [
        &|| empty(&loose_object(&world, "HEAD^{tree}")),
        &|| std::fs::remove_file(loose_object(&world, "HEAD:.github/agent-build.yml")).unwrap(),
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
    let (world, pause) = (World::new().await, Pause::new());
    world.agents.script("implementer", [delivers(GOOD_EDIT).paused(&pause)]);
    let issue = world.open_issue(TITLE, SPEC).await;
    world.label(&issue).await;
    pause.reached().await;

    empty(&loose_object(&world, "HEAD^{tree}"));
    pause.release();
    world.settled(&issue).await;

    assert_delivered_once(&world, &issue);
    assert_eq!(world.agents.order(), ["implementer", "reviewer"]);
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
        empty(&only(files(&world.path("data/bases")).into_iter().filter(|file| file.ends_with(name)).collect()));
        world.run().await.assert_approved(1);
    }

    let turns = world.agents.turns("implementer");
    assert_has(&turns[0].printed, "sound");
    assert_eq!([&turns[1].printed, &turns[2].printed], [&turns[0].printed; 2]);
}
