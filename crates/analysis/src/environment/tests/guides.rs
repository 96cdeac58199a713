use super::*;

const PACKAGE: &str = r#"{"scripts": {"test": "vitest", "lint": "eslint .", "typecheck": "tsc", "build": "vite build",
    "dev": "vite", "test:watch": "vitest --watch", "test:unit": "vitest unit", "check": "biome check --write"}}"#;

fn listed(guide: &str) -> Vec<String> {
    let files = tree(&[
        ("package.json", PACKAGE),
        ("Makefile", "all:\ntest: all\nlint:\n"),
        ("scripts/ci.sh", ""),
        ("bin/verify", ""),
        ("web/package.json", ""),
        ("tests/test_api.py", ""),
    ]);
    guide::commands(guide, &files)
}

#[test]
fn commands_are_read_as_people_write_them() {
    let cases: &[(&str, &[&str])] = &[
        ("- Check: `cargo clippy`\n- Test: `cargo test`\n- Run: `cargo run`", &["cargo clippy", "cargo test"]),
        ("**CHECK:** `./scripts/ci.sh`\r\n**Build**: `make`\r\n", &["./scripts/ci.sh", "make"]),
        ("- Check: `cargo clippy -p server`\n- Test: `cargo test`", &["cargo clippy -p server", "cargo test"]),
        ("Lint: `make lint`, Test: `bin/verify`", &["make lint", "bin/verify"]),
        ("Test: python3 -m unittest discover -s tests\n", &["python3 -m unittest discover -s tests"]),
        ("- Test: `sh scripts/ci.sh` (needs nothing else)", &["sh scripts/ci.sh"]),
        ("- Test: `python3 tests/test_api.py`", &["python3 tests/test_api.py"]),
        ("- Test: `frob all` or `frob quick`", &["frob all"]),
        ("- Test: `cd web && npm ci && npm test`", &["cd web && npm ci && npm test"]),
        ("- Test: `source .venv/bin/activate && pytest`", &["pytest"]),
        ("- Type check: `tsc --noEmit`", &["npx tsc --noEmit"]),
        ("- Format: `cargo fmt`\n- Format check: `cargo fmt --check`", &["cargo fmt --check"]),
        ("| Task | Command |\n|-|-|\n| Test | `go test ./...` |\n| Serve | `go run .` |", &["go test ./..."]),
        ("| Command | Does |\n|-|-|\n| `npm run lint` | ESLint with our lint rules |", &["npm run lint"]),
        ("## Commands\n- `npm run dev` - start\n- `npm test` - run the tests", &["npm test"]),
        ("## Testing\n\n```sh\n./scripts/ci.sh\n```", &["./scripts/ci.sh"]),
        ("Test:\n\n    bin/verify\n", &["bin/verify"]),
        ("- Build:\n  - `make`\n- Test:\n  ```\n  make test\n  ```", &["make", "make test"]),
        ("## Testing\n```console\n$ cargo test \\\n    --all\ncargo test output\n```", &["cargo test --all"]),
        (
            "# Development\n```bash\nnpm install  # set up\nnpm run typecheck\nnpm test  # run tests\n\
             npm run test:watch\nnpm run test:unit\n```",
            &["npm run typecheck", "npm test", "npm run test:unit"],
        ),
        (
            "## Build, test and deploy\n```\n# Run all tests\ncargo test\n\n# Run a single test\ncargo test parses\n\n\
             cargo test -- --nocapture\ncargo publish\n```",
            &["cargo test"],
        ),
        (
            "Always run `make lint` and\n`make test` before you commit. Do not run `npm run build`.",
            &["make lint", "make test"],
        ),
        ("Never commit without running `cargo test`.", &["cargo test"]),
        ("- Test: `pytest`\n\n## Before a commit\n```\npytest\n```", &["pytest"]),
    ];
    for (guide, commands) in cases {
        assert_eq!(listed(guide), *commands, "{guide}");
    }
}

#[test]
fn what_is_unfit_or_unclear_is_not_taken() {
    for guide in [
        "- Test: `npm run test:watch`",
        "- Test: `cargo watch -x test`",
        "- Lint: `ruff check --fix .`",
        "- Check: `npm run check`",
        "- Check: `cargo fmt`",
        "- Build: `npm run build && npm publish`",
        "- Build: `npm ci`",
        "- Test: `pytest <file>`",
        "- Test: `pytest tests/test_thing.py`",
        "- Test: `npm run missing`",
        "- Test: `make missing`",
        "- Test: `./missing.sh`",
        "- Test: `cd missing && npm test`",
        "- Tests: `tests/`\n- Testing: `vitest`\n- Lint: `.eslintrc`",
        "Test: make sure that the tests pass",
        "- Single test: `cargo test parses`",
        "- ~~Test: `make test`~~\n\n<!-- Test: `make test` -->",
        "## Do not\n- Test: `make test`",
        "Never run these:\n\n```\nmake test\n```",
        "Don't run `make lint` or\n`npm run build`.",
        "If you changed the parser, run `cargo test -p parser`.",
        "## Releasing\n```\ncargo build --release\n```",
        "## Testing\n```\npip install pytest\n```",
        "## Testing\n```\ncd web\nnpm test\n```",
        "## Testing\n```python\npytest\n```",
        "## Testing\n```\npytest tests/test_api.py::test_get\npytest -k slug\n```",
        "- Lint: `npm run lint`\n- Test: `npm test -- --watch`",
    ] {
        assert_eq!(listed(guide), [""; 0], "{guide}");
    }
}

#[test]
fn a_catalogue_of_commands_is_no_gate() {
    let guide = |count| (0..count).map(|n| format!("- Test: `cargo test -p part{n}`\n")).collect::<String>();
    assert_eq!(listed(&guide(8)).len(), 8);
    assert_eq!(listed(&guide(9)).len(), 0);
}

#[test]
fn unittest_is_no_gate_where_it_would_find_nothing() {
    assert_eq!(resolve(&[("AGENTS.md", "- Test: `python -m unittest discover`"), ("app.py", "")]).entries, []);
}

#[test]
fn the_first_file_that_lists_commands_wins() {
    let source = |agents, claude| resolve(&[("AGENTS.md", agents), ("CLAUDE.md", claude), ("Cargo.toml", "")]).source;
    let lists = "\u{feff}- Test: `cargo test`";
    assert_eq!(source(lists, lists), "AGENTS.md");
    assert_eq!(source("Be brief.", lists), "CLAUDE.md");
    assert_eq!(source("Be brief.", "@AGENTS.md"), "Cargo.toml");
}
