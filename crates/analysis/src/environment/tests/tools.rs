use super::*;

const NODE: (&str, &str) = ("package.json", r#"{"scripts": {"test": "jest"}, "engines": {"node": ">=18"}}"#);
const PYTHON: (&str, &str) = ("pyproject.toml", "project.requires-python = '>=3.9'\n[tool.pytest]");

fn tools(entries: Tree) -> Vec<String> {
    resolve(entries).environment.tools.iter().map(|it| format!("{} {} {}", it.name, it.version, it.source)).collect()
}

#[test]
fn the_nearest_statement_of_a_version_holds() {
    let matrix = job("strategy: {matrix: {node: [20.x, 22, latest]}}, \
         steps: [{uses: actions/setup-node@v4, with: {node-version: '${{ matrix.node }}'}}, {run: npm test}]");
    let pnpm = r#"{"scripts": {"test": "jest"}, "packageManager": "pnpm@11.0.0"}"#;
    let cases: &[(Tree, &str)] = &[
        (&[NODE], "node >=18 package.json"),
        (&[NODE, (WORKFLOW, &matrix)], "node 20.x|>=22 .github/workflows/ci.yml"),
        (&[NODE, (WORKFLOW, &matrix), (".nvmrc", "\u{feff}# ours\r\nv22.1.0 \r\n")], "node v22.1.0 .nvmrc"),
        (&[NODE, (".nvmrc", "LTS/Jod")], "node 22 .nvmrc"),
        (&[NODE, (".nvmrc", "lts/*")], "node >=18 package.json"),
        (&[NODE, (".tool-versions", "python 3.9.1\nnodejs 24.1.0 22.0.0")], "node 24.1.0 .tool-versions"),
        (&[NODE, ("mise.toml", "[tools]\nnode = {version = '24'}")], "node 24 mise.toml"),
        (&[("package.json", pnpm)], "node >=22.13 package.json"),
        (&[PYTHON], "python >=3.9 pyproject.toml"),
        (&[PYTHON, (".python-version", "3.13\n3.12")], "python 3.13 .python-version"),
        (
            &[PYTHON, (".python-version", "3.13"), (REPOSITORY_CONFIG, "tools: {Python: 3.10}")],
            "python 3.10 .github/agent-build.yml",
        ),
        (&[("go.mod", "go 1.21\ntoolchain go1.22.3")], "go >=1.22.3 go.mod"),
        (&[("Cargo.toml", ""), ("rust-toolchain.toml", "toolchain.channel = '1.80'")], "rust 1.80 rust-toolchain.toml"),
        (&[("Gemfile", ""), ("spec/a_spec.rb", ""), (".ruby-version", "ruby-3.3.6")], "ruby 3.3.6 .ruby-version"),
        (
            &[("build.gradle", ""), ("gradlew", ""), (".tool-versions", "java temurin-21.0.2+13.0.LTS")],
            "java 21 .tool-versions",
        ),
        (&[(REPOSITORY_CONFIG, "gate: sh test.sh"), (".nvmrc", "22")], "node 22 .nvmrc"),
    ];
    for (entries, expected) in cases {
        assert_eq!(tools(entries), [*expected], "{entries:?}");
    }
}

#[test]
fn a_lockfile_needs_its_own_tool() {
    for (lockfile, tool) in [("uv.lock", "uv"), ("poetry.lock", "poetry"), ("pdm.lock", "pdm")] {
        assert_eq!(tools(&[PYTHON, (lockfile, "")])[1], format!("{tool}  the gate"));
    }
}

#[test]
fn a_dev_containers_image_is_taken_unless_the_settings_say_otherwise() {
    let container =
        (".devcontainer/devcontainer.json", "{ // ours\n \"url\": \"a//b\", /* c */ \"image\": \"debian:13\", }");
    let image = |settings| {
        resolve(&[container, (REPOSITORY_CONFIG, settings)]).environment.image.map(|it| (it.reference, it.is_firm))
    };

    assert_eq!(image(""), Some(("debian:13".into(), false)));
    assert_eq!(image("image: ubuntu"), Some(("ubuntu".into(), true)));
    assert_eq!(image("image: None"), None);
}

#[test]
fn a_wrong_tool_or_image_is_refused_with_its_key() {
    for settings in ["tools: {python: three}", "tools: {'a b': 1}", "tools: {../x: 1}", "image: https://example.com/a"]
    {
        let problem = try_resolve(&[(REPOSITORY_CONFIG, settings)]).unwrap_err();
        assert!(problem.contains(&format!("key `{}", &settings[..5])), "{problem}");
    }
}

#[test]
fn a_change_gets_another_version_only_where_it_rules_out_the_bases() {
    let node = ProvidedTool { name: "node".into(), version: "20.1.0".into(), is_installed: false };
    let had = Toolchain { tools: vec![node], ..Toolchain::default() };
    let restated = |base: Tree, changed: Tree| -> Vec<String> {
        let requests = resolve(base).restated_tools(&tree(base), &tree(changed), &had);
        requests.iter().map(|it| format!("{} {}", it.version, it.source)).collect()
    };
    let sets_up = |version| {
        job(&format!("steps: [{{uses: actions/setup-node@v4, with: {{node-version: {version}}}}}, {{run: npm test}}]"))
    };
    let (firm, none) = ((REPOSITORY_CONFIG, "tools: {node: 20}"), [""; 0]);

    assert_eq!(restated(&[NODE], &[NODE, (".nvmrc", "22")]), ["22 .nvmrc"]);
    assert_eq!(restated(&[NODE], &[("package.json", &NODE.1.replace("18", "22"))]), [">=22 package.json"]);
    assert_eq!(
        restated(&[NODE, (WORKFLOW, &sets_up(20))], &[NODE, (WORKFLOW, &sets_up(22))]),
        ["22 .github/workflows/ci.yml"]
    );
    assert_eq!(restated(&[NODE], &[NODE, (".nvmrc", "20")]), none);
    assert_eq!(restated(&[NODE, (".nvmrc", "20")], &[NODE]), none);
    assert_eq!(restated(&[NODE, (".nvmrc", "8")], &[NODE, (".nvmrc", "v8")]), none);
    assert_eq!(restated(&[NODE, firm], &[NODE, firm, (".nvmrc", "22")]), none);
    assert_eq!(restated(&[NODE], &[NODE, (".python-version", "3.13")]), none);
}
