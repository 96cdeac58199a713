use super::*;

fn file<'a>(job: &'a ToolJob, name: &str) -> &'a str {
    &job.files.iter().find(|(found, _)| *found == name).unwrap().1
}

#[test]
fn tests_documents_declarations_and_build_settings_are_not_mutated() {
    for path in ["src/lib.rs", "app/config.py", "src/config.ts", "web/App.vue", "main.go"] {
        assert!(is_mutable(path), "{path}");
    }
    for path in ["tests/a.rs", "a.test.ts", "README.md", "types.d.ts", "vite.config.ts", ".eslintrc.js", "setup.py"] {
        assert!(!is_mutable(path), "{path}");
    }
}

#[test]
fn inline_tests_and_hunks_without_code_are_left_out_of_the_diff() {
    let text = "// Fees.\n\nfn a() {\n    // Why.\n    b();\n    c();\n    d();\n}\n#[test]\nfn t() {}\n";

    let job = custom_job(edit("my src/a.rs", text, [1..=2, 4..=5, 7..=10]));

    let diff = "--- a/my src/a.rs\t\n+++ b/my src/a.rs\t\n\
                @@ -3,0 +4,2 @@\n+    // Why.\n+    b();\n@@ -4,0 +7,2 @@\n+    d();\n+}\n";
    assert_eq!(file(&job, "changes.diff"), diff);
    assert_eq!(file(&job, "arguments"), "mutate\0out.json\0my src/a.rs:4-5,my src/a.rs:7-8\0");
}

#[test]
fn a_change_to_comments_alone_needs_no_tool() {
    let plan = plan(&Mutation::default(), edit("a.py", "def a():\n    # Why.\n\n    b()\n", [2..=3]), &[], &[]);

    assert!(plan.jobs.is_empty() && plan.settled.is_empty(), "{plan:?}");
}

#[test]
fn languages_without_a_tool_give_one_missing_run_and_no_job() {
    let changed = new_files(&[("a.go", "package a\n"), ("b.sh", "true\n"), ("c.sh", "true\n")]);

    let plan = plan(&Mutation::default(), changed, &[], &[]);

    let install =
        "To mutate `.go`, `.sh` files, set `mutation: {command, report}` in `.github/agent-build.yml`.".into();
    assert_eq!(plan.settled, [ToolRun::empty("mutation command", Completeness::Missing { install })]);
    assert!(plan.jobs.is_empty());
}

#[test]
fn a_file_that_was_left_out_keeps_the_run_from_being_whole() {
    let mut changed = new_files(&[("line\nbreak.py", PYTHON)]);
    changed.add("huge.py".into(), None);
    let plan = plan(&Mutation::default(), changed, &[], &[]);
    let whole = ToolRun { caught: 2, ..ToolRun::empty("cosmic-ray", Completeness::Whole) };

    let record =
        MutationRecord::new(agent_build_core::TreeId("t".into()), [whole.clone()].into_iter().chain(plan.settled));

    assert_eq!(record.runs, [ToolRun { extent: Completeness::CutShort { untried: None }, ..whole }]);
    assert!(plan.jobs.is_empty() && !record.is_reusable());
}

#[test]
fn each_cargo_workspace_is_one_job() {
    let changed =
        new_files(&[("back/a/src/lib.rs", RUST), ("back/b/src/lib.rs", RUST), ("back/fuzz/src/lib.rs", RUST)]);
    let files = [
        ("back/Cargo.toml", "[workspace]\nexclude = ['fuzz']"),
        ("back/.cargo/mutants.toml", "cap_lints = true"),
        ("back/a/Cargo.toml", ""),
        ("back/b/Cargo.toml", ""),
        ("back/fuzz/Cargo.toml", ""),
    ];

    let jobs = plan(&Mutation::default(), changed, &[], &files).jobs;

    let found: Vec<_> = jobs.iter().map(|job| (&*job.dir, job.sources.len(), file(job, "settings.toml"))).collect();
    assert_eq!(found, [("back/", 2, "cap_lints = true"), ("back/fuzz/", 1, "")]);
    assert!(file(&jobs[0], "changes.diff").contains("+++ b/a/src/lib.rs\n"));
}

#[test]
fn cargo_mutants_builds_what_the_gate_builds() {
    for (command, arguments) in [
        ("cargo test --no-fail-fast", ""),
        ("make test", ""),
        ("cargo test --workspace -F 'a b' && echo --lib", "--cargo-arg=--workspace|--cargo-arg=-F|--cargo-arg=a b|"),
        ("cargo nextest run --features=a 2>&1", "--test-tool=nextest|--cargo-arg=--features=a|"),
        ("cargo build --release; cargo test -- --test-threads=1", "--|--|--test-threads=1|"),
    ] {
        let job = only_job(new_files(&[("src/lib.rs", RUST)]), &[green(command, Some("cargo"))], &[("Cargo.toml", "")]);
        assert_eq!(file(&job, "arguments").replace('\0', "|"), arguments, "{command}");
    }
}

#[test]
fn a_mutant_meets_the_tests_of_its_own_language_and_folder_and_no_linter() {
    let gate = [
        green("ruff check", None),
        green("npm test", Some("jest")),
        green("cd api && pytest -k 'not slow'", Some("pytest")),
        green("cd cli && pytest", Some("pytest")),
    ];
    let tests = |gate| file(&only_job(new_files(&[("api/fees.py", PYTHON)]), gate, &[]), "test.sh").to_owned();
    let last_word = |gate| shlex::split(&tests(gate)).unwrap().pop().unwrap();

    assert_eq!(tests(&gate).matches("bash").count(), 1);
    assert_eq!(last_word(&gate), "cd api && pytest -k 'not slow'");
    assert!(!tests(&gate[..2]).contains("ruff"));
    assert_eq!(last_word(&gate[..1]), "ruff check");
}

#[test]
fn stryker_prefers_the_bases_settings_then_a_plug_in_then_the_gates_command() {
    let job =
        |command, files| only_job(new_files(&[("web/[id]/a.js", SCRIPT)]), &[green(command, Some("vitest"))], files);
    let files = [("web/package.json", "{}"), ("web/stryker.conf.json", "{}")];

    let (own, plugin, command) =
        (job("cd web && npm test", &files), job("cd web && npm test", &files[..1]), job("npm test -ws", &files[..1]));

    let wanted = json!({"mutate": ["[[]id]/a.js:1-3"], "own": {"name": "stryker.conf.json", "text": "{}"}});
    assert_eq!((&*own.dir, file(&own, "job.json")), ("web/", &*wanted.to_string()));
    assert_eq!([&own, &plugin, &command].map(|job| file(job, "plugin")), ["", "vitest", ""]);
}
