//! Toolchains on the service's PATH work inside, as their version managers lay them out.

use std::os::unix::fs::symlink;

use super::probe::names_in;
use crate::world::*;

#[tokio::test]
async fn a_version_manager_may_rewrite_its_shims_and_the_machines_stay_as_they_are() {
    let world = World::new().await;
    let root = world.path("home/.pyenv");
    let (root, shim) = (root.display(), "home/.pyenv/shims/installer");
    let text = format!("#!/bin/sh\nexec {root}/versions/1.0/bin/installer\n");
    world.plant(shim, &text);
    let rehash =
        format!("#!/bin/sh -e\ncd {root}/shims; echo '#!/bin/echo' > fresh; chmod +x fresh; echo >> installer\n");
    world.plant("home/.pyenv/versions/1.0/bin/installer", &rehash);
    world.put_on_path(&["home/.pyenv/shims"]);

    assert_eq!(world.in_shell("installer; fresh").await, format!("{root}/shims/fresh"));

    assert_eq!(names_in(&world.path("home/.pyenv/shims")), ["installer"]);
    assert_eq!(std::fs::read_to_string(world.path(shim)).unwrap(), text);
}

#[tokio::test]
async fn programs_find_the_rest_of_their_toolchain_and_nothing_else_of_the_home() {
    let world = World::new().await;
    let node = "home/.nvm/versions/node/v20.0.0";
    let reads = |file: &str| format!("#!/bin/sh\ncat \"$(dirname \"$(readlink -f \"$0\")\")/{file}\"\n");
    world.plant(&format!("{node}/bin/runtime"), &reads("../include/runtime.h"));
    world.plant(&format!("{node}/include/runtime.h"), "header\n");
    world.plant(&format!("{node}/lib/node_modules/manager/bin/cli.js"), &reads("../package.json"));
    world.plant(&format!("{node}/lib/node_modules/manager/package.json"), "package\n");
    symlink("../lib/node_modules/manager/bin/cli.js", world.path(&format!("{node}/bin/manager"))).unwrap();
    let linter = world.plant("home/.local/share/pipx/venvs/linter/bin/linter", &reads("../pyvenv.cfg"));
    world.plant("home/.local/share/pipx/venvs/linter/pyvenv.cfg", "environment\n");
    std::fs::create_dir(world.path("home/.local/bin")).unwrap();
    symlink(linter, world.path("home/.local/bin/linter")).unwrap();
    let private = world.plant("home/.local/share/diary", "private\n");
    world
        .put_on_path(&[&format!("{node}/bin"), "home/.local/bin"])
        .set_env("HOME", world.path("home").to_str().unwrap());

    let printed = world.in_shell(&format!("runtime; manager; linter; test ! -e {}", private.display())).await;

    assert_eq!(printed, "header\npackage\nenvironment");
}
