use super::*;

#[test]
fn a_fault_of_the_environment_gets_a_remedy_that_names_it() {
    for (code, output, named) in [
        (127, "> a@1.0.0 test\n> jest\n\nsh: 1: jest: not found\n", "`jest` was not found"),
        (127, "3 passed\nbash: line 1: ruff: command not found\r\n", "`ruff` was not found"),
        (127, "/usr/bin/env: ‘node’: No such file or directory", "`node` was not found"),
        (127, "pyenv: tox: command not found", "`tox` was not found"),
        (127, "", "A program"),
        (126, "sh: 1: ./ci.sh: Permission denied", "`./ci.sh` cannot be executed"),
        (2, "make: go: No such file or directory\nmake: *** [Makefile:2: test] Error 127\n", "`go` was not found"),
        (2, "/bin/sh: 1: go: not found\nmake[1]: *** [Makefile:4: test] Error 127", "`go` was not found"),
        (1, "sh: 1: vitest: not found\n ELIFECYCLE  Test failed.", "`vitest` was not found"),
        (1, "error: toolchain '1.12.0-x86_64-unknown-linux-gnu' is not installed", "`1.12.0-x86_64"),
        (1, "info: syncing channel updates for '1.80-x'\nerror: could not create temp file", "`1.80-x`"),
        (1, "error: rustup could not choose a version of cargo to run", "rustup default"),
        (1, "error: 'cargo-clippy' is not installed for the toolchain 'stable'", "`cargo-clippy`"),
        (
            101,
            "error: rustc 1.95.0 is not supported by the following package:\n  a@0.1.0 requires rustc 1.999\n",
            "`1.999`",
        ),
        (101, "\x1b[1m\x1b[91merror\x1b[0m: no such command: `nextest`", "`nextest`"),
        (101, "error: linker `cc` not found", "`cc`"),
        (1, "pyenv: version `3.4.1' is not installed (set by .python-version)", "`3.4.1`"),
        (1, "/usr/bin/python3: No module named pytest\n", "`pytest`"),
        (2, "error: Failed to spawn: `pytest`", "`pytest`"),
        (1, "go: go.mod requires go >= 1.30 (running go 1.22; GOTOOLCHAIN=local)", "`1.30`"),
        (3, "N/A: version \"v22 -> N/A\" is not yet installed.", "`v22`"),
        (1, "npm error code EBADENGINE", "`engines`"),
        (1, "error This project's package.json defines \"packageManager\": \"yarn@4.1.0\".", "Corepack"),
    ] {
        let remedy = cannot_run(Some(code), output);
        assert!(remedy.as_ref().is_some_and(|remedy| remedy.contains(named)), "{output}: {remedy:?}");
    }
}

#[test]
fn failing_tests_and_compile_errors_are_the_repository_s_own() {
    for (code, output) in [
        (Some(1), "AssertionError: user not found\nFileNotFoundError: [Errno 2] No such file or directory: 'a'"),
        (Some(1), "sh: 1: helper: not found\nFAILED (failures=1)"),
        (Some(1), "ModuleNotFoundError: No module named 'app.slug'"),
        (Some(1), "/usr/bin/python3: No module named app\n1 failed in 0.1s"),
        (Some(101), "error: no such command: `frob`\ntest result: FAILED. 0 passed; 1 failed"),
        (Some(101), "info: syncing channel updates for '1.80-x'\nerror: could not compile `a`"),
        (Some(101), "error[E0425]: cannot find value `x`: not found in this scope"),
        (Some(2), "a.c:1:10: fatal error: a.h: No such file or directory\nmake: *** [Makefile:2: test] Error 1"),
        (Some(1), "npm warn EBADENGINE Unsupported engine\nError: Cannot find module './slug'"),
        (None, ""),
    ] {
        assert_eq!(cannot_run(code, output), None, "{output}");
    }
}

#[test]
fn a_real_shell_s_complaint_is_understood() {
    let ran = std::process::Command::new("sh").args(["-c", "no-such-tool --all"]).env("LC_ALL", "C").output().unwrap();
    let remedy = cannot_run(ran.status.code(), &String::from_utf8_lossy(&ran.stderr)).unwrap();
    assert!(remedy.starts_with("`no-such-tool` was not found."), "{remedy}");
}
