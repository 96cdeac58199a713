use super::*;

fn package(name: &str, dependency: &str) -> String {
    format!(r#"{{"name": "{name}", "scripts": {{"test": "node --test"}}, "dependencies": {{"{dependency}": "*"}}}}"#)
}

#[test]
fn a_change_runs_the_tests_of_its_projects_and_of_those_built_from_them() {
    let gate = resolve(&[
        ("package.json", "{}"),
        ("pnpm-workspace.yaml", ""),
        ("apps/admin/package.json", &package("admin", "ms")),
        ("apps/web/package.json", &package("web", "@shop/ui")),
        ("packages/ui/package.json", &package("@shop/ui", "@shop/core")),
        ("packages/core/package.json", &package("@shop/core", "ms")),
        ("examples/demo/package.json", &package("demo", "ms")),
    ]);
    let tested = |changed: &[&str]| -> Vec<String> {
        gate.entries_for(&strings(changed)).into_iter().filter_map(|entry| entry.dir).collect()
    };

    assert_eq!(tested(&["apps/admin/a.js"]), ["apps/admin"]);
    assert_eq!(tested(&["packages/core/a.js"]), ["apps/web", "packages/core", "packages/ui"]);
    assert_eq!(tested(&["apps/admin/a.js", "tsconfig.json"]).len(), 4);
    assert_eq!(commands(&gate)[0], "apps/admin: pnpm test");
    assert_eq!(gate.setup.last().unwrap(), "pnpm install --no-lockfile");
}

#[test]
fn a_project_in_a_folder_is_gated_unless_the_roots_tests_cover_it() {
    let cases: &[(Tree, &[&str])] = &[
        (&[("Cargo.toml", "[workspace]"), ("core/Cargo.toml", "")], &["cargo test --workspace"]),
        (&[("go.mod", ""), ("tools/go.mod", "")], &["go test ./...", "tools: go test ./..."]),
        (&[("go.mod", ""), ("api/setup.py", ""), ("api/test_a.py", "")], &["go test ./...", "api: python -m pytest"]),
    ];
    for (entries, expected) in cases {
        assert_eq!(commands(&resolve(entries)), *expected);
    }
}
