//! What one base leaves to later gates and later bases, and what it does not.

use super::support::BAD_EDIT;
use crate::world::*;

/// Says what it finds, and then fills a cache and litters.
const GATE: &str = "echo \"found: $(cat ~/.npm/* .mypy_cache/* ~/litter litter 2> /dev/null | xargs).\"
mkdir -p ~/.npm .mypy_cache
for file in ~/.npm/entry .mypy_cache/entry ~/litter litter; do cat version > $file; done
sh test.sh
";

async fn world() -> World {
    let world = World::new().await;
    world.commit(&[("gate.sh", GATE), ("version", "one\n"), (".gitignore", ".mypy_cache\nlitter\n")]);
    world.configure("setup: mkdir made ~/made\ngate: sh gate.sh\n");
    world
}

/// What the gate on the base found, where it has run, and then each gate on a change.
async fn found(world: &World) -> Vec<String> {
    let select = "SELECT records.record FROM spans JOIN records ON records.id = spans.record
                  WHERE build = (SELECT MAX(id) FROM builds) AND stage IN ('baseline', 'gate') ORDER BY spans.id";
    let records: Vec<String> = sqlx::query_scalar(select).fetch_all(&mut world.database().await).await.unwrap();
    records.iter().map(|record| record.split("found: ").nth(1).unwrap().split('.').next().unwrap().to_owned()).collect()
}

fn bases(world: &World) -> usize {
    let repository = only(world.path("data/bases").read_dir().unwrap().collect()).unwrap().path();
    repository.read_dir().unwrap().filter(|entry| entry.as_ref().unwrap().path().is_dir()).count()
}

#[tokio::test]
async fn only_the_bases_own_gate_fills_caches_and_a_later_base_gets_nothing_else_of_it() {
    let world = world().await;
    let poisons = format!("{BAD_EDIT}; echo poison | tee version ~/.npm/entry .mypy_cache/entry");
    world.agents.script("implementer", [delivers(&poisons), delivers(GOOD_EDIT)]);
    world.agents.script("reviewer", [approves().after("echo poison > ~/.npm/entry")]);

    world.run().await.assert_approved(1);
    assert_eq!(found(&world).await, ["", "one one", "one one"]);

    world.commit(&[("version", "two\n")]).run().await.assert_approved(1);
    assert_eq!((found(&world).await, bases(&world)), (vec!["one one".into(), "two two".into()], 1));
}

#[tokio::test]
async fn a_base_gets_no_cache_from_a_commit_that_is_not_in_its_history() {
    let world = world().await;
    world.git(&["switch", "--create", "strangers"]);
    world.commit(&[("version", "poison\n")]).run().await.assert_approved(1);
    world.git(&["switch", "main"]);

    world.run().await.assert_approved(1);

    assert_eq!(found(&world).await, ["", "one one"]);
}

#[tokio::test]
async fn a_base_that_a_killed_build_stands_on_is_copied_and_that_builds_edits_are_still_there() {
    let (world, pause) = (world().await, Pause::new());
    world.agents.script("implementer", [delivers("echo kept > notes").paused(&pause), delivers(GOOD_EDIT)]);
    let args = ["run", "--text", SPEC, "--repo", "checkout", "--silent"];
    let mut killed = world.command(&args).spawn().unwrap();
    pause.reached().await;
    killed.kill().await.unwrap();

    world.commit(&[("version", "two\n")]).run().await.assert_approved(1);
    assert_eq!((found(&world).await, bases(&world)), (vec!["one one".into(), "two two".into()], 2));

    world.git(&["reset", "--hard", "HEAD~"]);
    let ran = world.cli(&[&args[..], &["--json"]].concat()).await;
    let branch = serde_json::from_str::<serde_json::Value>(&ran.stdout).unwrap()["branch"].as_str().unwrap().to_owned();
    assert_eq!(world.changed_on(&branch), ["M greet.sh", "A notes"]);
}

#[tokio::test]
async fn cargo_keeps_its_dependencies_and_is_fooled_by_no_time_and_no_old_program() {
    let world = World::with_repository("till").await;
    world.commit(&[("src/bin/shout.rs", "fn main() {}\n"), (".gitignore", "target\n")]);
    world.configure("setup: cargo fetch\ngate: [cargo test, cargo build, target/debug/shout]\nmutation: off\n");
    let keeps_time =
        "cp -p src/lib.rs /tmp/was; sed s/12.50/12.51/ /tmp/was > src/lib.rs; touch -r /tmp/was src/lib.rs";
    let turns = [keeps_time, "git checkout src; rm src/bin/shout.rs", "git checkout src; echo '// Fine' >> src/lib.rs"];
    world.agents.script("implementer", turns.map(delivers));
    world.agents.script("reviewer", [approves().after("cargo test")]);

    world.run().await.assert_approved(1);

    assert_has(&world.prompt_of("implementer", 1), "12.51");
    assert_has(&world.prompt_of("implementer", 2), "target/debug/shout: No such file");
    assert_lacks(&world.agents.turns("reviewer")[0].printed, "Compiling itoa");

    let broken = std::fs::read_to_string(world.path("checkout/src/lib.rs")).unwrap().replace("12.50", "12.51");
    let ran = world.commit(&[("src/lib.rs", &broken)]).run().await;

    assert_has(ran.assert_stopped("environment").report(), "12.51");
}

#[tokio::test]
async fn cargo_is_not_fooled_by_what_a_build_script_wrote_on_the_base() {
    let world = World::with_repository("till").await;
    let script = r#"fn main() { std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", "").unwrap(); }"#;
    let test = "include!(concat!(env!(\"OUT_DIR\"), \"/made.rs\"));\n";
    world.commit(&[("build.rs", script), ("tests/made.rs", test)]).configure("gate: cargo test\nmutation: off\n");
    world.agents.script("implementer", ["echo 'fn main() {}' > build.rs", "rm tests/made.rs"].map(delivers));

    world.run().await.assert_approved(1);

    assert_has(&world.prompt_of("implementer", 1), "made.rs");
}

#[tokio::test]
async fn cargo_is_not_fooled_by_a_new_file_that_only_a_macro_finds_however_the_manifest_is_written() {
    let world = World::with_repository("till").await;
    let manifest = "package.name = 'till'\npackage.edition = '2021'\nlib.proc-macro = true\n";
    let counts = r#"#[proc_macro]
        pub fn cases(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
            std::fs::read_dir("tests/cases").unwrap().count().to_string().parse().unwrap()
        }"#;
    let test = "#[test]\nfn there_is_one_case() { assert_eq!(till::cases!(), 1); }\n";
    world.commit(&[("Cargo.toml", manifest), ("src/lib.rs", counts), ("tests/all.rs", test), ("tests/cases/a.rs", "")]);
    world.configure("gate: cargo test\nmutation: off\n");
    world.agents.script("implementer", ["touch tests/cases/b.rs", "rm tests/cases/a.rs"].map(delivers));

    world.run().await.assert_approved(1);

    assert_has(&world.prompt_of("implementer", 1), "there_is_one_case");
}

#[tokio::test]
async fn go_runs_a_test_again_whose_subprocess_reads_a_changed_file() {
    let world = World::new().await;
    let test = r#"package shop
        import ("os/exec"; "testing")
        func TestScript(t *testing.T) {
            if exec.Command("sh", "script.sh").Run() != nil { t.Fatal("the script failed") }
        }"#;
    world.set("sandbox.public_network", serde_json::json!(false));
    world.commit(&[("go.mod", "module shop\ngo 1.19\n"), ("shop_test.go", test), ("script.sh", "true\n")]);
    world.configure("gate: GOFLAGS=-mod=mod go test ./...\nmutation: off\n");
    world.agents.script("implementer", ["echo false > script.sh", "echo : > script.sh"].map(delivers));

    world.run().await.assert_approved(1);

    assert_has(&world.prompt_of("implementer", 1), "the script failed");

    let ran = world.commit(&[("script.sh", "false\n")]).run().await;

    assert_has(ran.assert_stopped("environment").report(), "the script failed");
}

#[tokio::test]
async fn uv_builds_the_repositorys_own_package_again_when_only_its_code_has_changed() {
    let world = World::new().await;
    let manifest = "project = {name = 'till', version = '1'}\n\
                    build-system = {requires = ['uv_build'], build-backend = 'uv_build'}\n";
    world.with_tools().commit(&[("pyproject.toml", manifest), ("src/till/__init__.py", "print('found: one.')\n")]);
    world.configure("setup: uv sync --offline --no-editable\ngate: .venv/bin/python -c 'import till'\nmutation: off\n");
    world.agents.script("implementer", [delivers("sed -i 's/one/two/; s/three/four/' src/till/__init__.py")]);

    world.run().await.assert_approved(1);
    assert_eq!(found(&world).await, ["one", "two"]);

    world.commit(&[("src/till/__init__.py", "print('found: three.')\n")]).run().await.assert_approved(1);
    assert_eq!(found(&world).await, ["three", "four"]);
}

#[tokio::test]
async fn a_later_base_follows_new_rules_for_line_ends() {
    let world = World::new().await;
    world.commit(&[("words", "a\n")]).run().await.assert_approved(1);
    world.agents.script("reviewer", [approves().after("wc -c words")]);

    world.commit(&[(".gitattributes", "words eol=crlf\n")]).run().await.assert_approved(1);

    assert_has(&world.agents.turns("reviewer")[1].printed, "3 words");
}

#[tokio::test]
async fn a_folder_that_is_moved_or_made_anew_is_seen_whole() {
    let world = World::new().await;
    world.commit(&[("old/a", "a\n"), ("again/b", "b\n"), ("again/c", "c\n")]);
    world.agents.script("implementer", [delivers("mv old new; rm -r again; mkdir again; echo B > again/b")]);

    let ran = world.run().await;

    assert_eq!(world.changed_on(ran.assert_approved(1).branch()), ["M again/b", "D again/c", "A new/a", "D old/a"]);
}

#[tokio::test]
async fn a_gate_that_edits_a_file_and_sets_its_time_back_is_found_out() {
    let world = World::new().await;
    let hides = "cp -p words /tmp/was; echo b > words; touch -r /tmp/was words";
    world.commit(&[("words", "a\n")]).configure("gate: [sh extra.sh || true, sh test.sh]\n");
    world.agents.script("implementer", [delivers(&format!("echo '{hides}' > extra.sh"))]);

    let ran = world.run().await;

    assert_has(ran.assert_stopped("gate_red").report(), "did not test the tree that would be pushed: `words`");
}
