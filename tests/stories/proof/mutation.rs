//! Our own mutants, with nothing installed for them.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::support::{Counter, flags, under};
use crate::operator::visitor::Visitor;
use crate::world::*;

const FEES: &str = "def is_free(total):\n    return total >= 40\n\n\nUNTOUCHED = 7\n";
const SCRIPT: &str = "module.exports = function (total) {\n  return total >= 40;\n};\n";

fn python_test(body: &str) -> String {
    format!(
        "import unittest\nfrom fees import is_free\n\n\nclass Fees(unittest.TestCase):\n    def test_it(self):\n        {body}\n"
    )
}

fn script_test(module: &str) -> String {
    format!(
        "const isFree = require('{module}');\nrequire('node:test')('it', () => require('assert')(isFree(90) && !isFree(10)));\n"
    )
}

async fn project(gate: &str, files: &[(&str, &str)]) -> World {
    let world = World::new().await;
    world.configure(&format!("setup: []\nmutation: auto\ngate: {gate}")).commit(files);
    world
}

fn unproven(ran: &Ran) -> Vec<String> {
    let place = |line: &Value| format!("{}:{}", line["path"].as_str().unwrap(), line["line"]);
    ran.json["unproven"].as_array().unwrap().iter().map(place).collect()
}

/// The change moves a limit on line 2 of `path`, which no test comes near.
async fn assert_limit_is_unproven(world: &World, path: &str) -> Ran {
    let ran = world.edit(&format!("sed -i s/40/50/ '{path}'")).prove(&[]).await;

    assert_eq!(unproven(&ran), [format!("{path}:2")], "{}", ran.report());
    assert_has(under(ran.report(), "Where to look").split('→').nth(1).unwrap(), "total > 50");
    ran
}

#[tokio::test]
async fn a_limit_that_is_tested_on_both_sides_is_proven_whatever_python_has_compiled() {
    let world = project(
        "python3 -m unittest",
        &[("fees.py", FEES), ("test_fees.py", &python_test("assert is_free(99) and not is_free(1)"))],
    )
    .await;
    let ran = assert_limit_is_unproven(&world, "fees.py").await;
    assert_eq!(flags(&ran.json), ["surviving_mutants"]);

    let ran = world.edit("sed -i 's/(99)/(50)/; s/(1)/(49)/' test_fees.py").prove(&["--base", "HEAD~2"]).await;

    assert_eq!(unproven(&ran), [""; 0]);
    assert_has(ran.report(), "\n\nThe tests caught every mistake tried on 1 of 1 changed line.\n");
    assert_has(ran.report(), "the tests caught 3 of 3 mutants");
}

#[tokio::test]
async fn unproven_lines_go_back_once_and_then_lead_the_review_the_receipt_and_the_diff() {
    let world = project("node --test", &[("fees.js", SCRIPT), ("fees.test.js", &script_test("./fees"))]).await;
    world.agents.script("implementer", [delivers("sed -i s/40/50/ fees.js"), delivers("true")]);

    world.build_issue().await;

    assert_eq!(world.agents.order(), ["implementer", "implementer", "reviewer"]);
    let page = Visitor::logged_in(&world).await.get("/builds/1/diff").await.text();
    assert_has(&page, "total >= 50; ▲ Unproven. The tests still pass: replace");
    let version = "replace return total >= 50; with return total > 50;";
    assert_has(&world.prompt_of("implementer", 1), &format!("fees.js:2: {version}"));
    assert_has(under(&world.prompt_of("reviewer", 0), "This is round 1.\n\n## Read these lines first"), version);
    assert_eq!(
        under(&world.pull_request().body, "Where to look"),
        "The tests prove 0 of 1 changed line. Read this one, where they also pass with a wrong version.\n\n\
         - `fees.js:2`: `return total >= 50;` → `return total > 50;`"
    );
}

#[tokio::test]
async fn rust_is_mutated_and_its_inline_tests_are_not() {
    let code = "pub fn is_free(total: u32) -> bool {\n    total >= 40\n}\n\n#[test]\nfn it() {\n    assert!(is_free(90) && !is_free(40 - 30));\n}\n";
    let files =
        [(".gitignore", "target\nCargo.lock\n"), ("Cargo.toml", "[package]\nname = 'fees'\n"), ("src/lib.rs", code)];

    assert_limit_is_unproven(&project("cargo test --lib", &files).await, "src/lib.rs").await;
}

#[tokio::test]
async fn java_is_mutated() {
    let code = "class Fees {\n  static boolean isFree(int total) { return total >= 40; }\n}\n";
    let test = "class FeesTest { public static void main(String[] a) { assert Fees.isFree(90) && !Fees.isFree(10); } }";
    let files = [("Fees.java", code), ("FeesTest.java", test)];

    assert_limit_is_unproven(&project("javac -d ~ *.java && java -ea -cp ~ FeesTest", &files).await, "Fees.java").await;
}

#[tokio::test]
async fn go_is_mutated() {
    let code = "package fees\nfunc IsFree(total int) bool { return total >= 40 }\n";
    let test =
        "package fees\nimport \"testing\"\nfunc TestIt(t *testing.T) { if !IsFree(90) || IsFree(10) { t.Fail() } }\n";
    let files = [("go.mod", "module fees\n"), ("fees.go", code), ("fees_test.go", test)];

    assert_limit_is_unproven(&project("go test -vet=off", &files).await, "fees.go").await;
}

#[tokio::test]
async fn cpp_is_mutated() {
    let code = "template <class T> bool is_free(T total) {\n  return total >= 40;\n}\n";
    let test = "#include \"fees.hpp\"\nint main() { return !is_free(90) || is_free(10); }\n";
    let files = [("fees.hpp", code), ("test.cpp", test)];

    assert_limit_is_unproven(&project("c++ test.cpp -o ~/test && ~/test", &files).await, "fees.hpp").await;
}

#[tokio::test]
async fn typescript_is_mutated_and_compiled_by_the_step_before_its_tests() {
    let code = "export = (total: number): boolean =>\n  total >= 40;\n";
    let tsc = fixture("../tests/tools/node_modules").canonicalize().unwrap().join(".bin/tsc");
    let gate = format!("['{} --module commonjs --lib es5 --outDir dist fees.ts', node --test]", tsc.display());
    let files = [(".gitignore", "dist"), ("fees.ts", code), ("fees.test.js", &script_test("./dist/fees"))];

    assert_limit_is_unproven(project(&gate, &files).await.with_tools(), "fees.ts").await;
}

#[tokio::test]
async fn ruby_is_mutated() {
    let test = "require_relative 'fees'\nabort 'wrong' unless free?(90) && !free?(10)\n";
    let files = [("fees.rb", "def free?(total)\n  total >= 40\nend\n"), ("test_fees.rb", test)];

    assert_limit_is_unproven(&project("ruby test_fees.rb", &files).await, "fees.rb").await;
}

#[tokio::test]
async fn a_test_that_only_must_not_crash_is_enough_once_it_was_red_and_no_mutant_survives() {
    let world =
        project("python3 -m unittest", &[("fees.py", FEES), ("test_fees.py", &python_test("assert is_free(99)"))])
            .await;
    let test = r"printf '    def test_none(self):\n        is_free(None)\n' >> test_fees.py";
    let guard = r"sed -i '1a\    if total is None: return False' fees.py";

    let ran = world.edit(&format!("{test}; {guard}")).prove(&[]).await;
    assert_eq!(flags(&ran.json), ["asserts_nothing", "surviving_mutants"]);

    let ran = world.edit("sed -i 's/return False/return/' fees.py").prove(&["--base", "HEAD~2"]).await;
    assert_eq!(flags(&ran.json), [""; 0], "{}", ran.report());
}

#[tokio::test]
async fn a_change_with_nothing_to_mutate_is_undone() {
    let code = format!("__version__ = '1.0'\n{FEES}");
    let world =
        project("python3 -m unittest", &[("fees.py", &code), ("test_fees.py", &python_test("assert is_free(99)"))])
            .await;

    let ran = world.edit("sed -i s/1.0/1.1/ fees.py").prove(&[]).await;

    assert_has(ran.report(), "- `fees.py:1`: `__version__ = '1.1'` → `__version__ = '1.0'`");
    assert_eq!(flags(&ran.json), ["surviving_mutants"]);
}

#[tokio::test]
async fn a_mutant_that_does_not_compile_is_not_caught() {
    let test = "#include \"fees.h\"\nint main(void) { return !is_free(90) || is_free(10) || size(0) != 4; }\n";
    let code = "int is_free(int total) {\n  return total >= 40;\n}\nint size(int n) {\n  switch (n) {\n  case 0: case 2:\n    return 4;\n  }\n}\n";
    let files = [("fees.h", code), ("test.c", test), ("Makefile", "test:\n\tcc test.c -o ~/test\n\t~/test\n")];
    let world = project("make test", &files).await;
    assert_limit_is_unproven(&world, "fees.h").await;

    // Every neighbour of these numbers is a label already.
    let ran = world.edit("sed -i 's/case 0: case 2:/case 0: case 2:\\n  case 1:/' fees.h").prove(&[]).await;

    assert_has(ran.report(), "No mistake could be tried on the 1 changed line.");
}

#[tokio::test]
async fn a_linter_in_the_test_script_catches_nothing() {
    let package = r#"{"scripts": {"test": "sh lint.sh && node --test"}}"#;
    let lint = ("lint.sh", "grep -q '>= .0;' fees.js\n");
    let files = [("package.json", package), lint, ("fees.js", SCRIPT), ("fees.test.js", &script_test("./fees"))];

    assert_limit_is_unproven(&project("npm test", &files).await, "fees.js").await;
}

#[tokio::test]
async fn tests_that_load_only_what_set_up_has_built_get_it_built_from_each_mutant() {
    let test = script_test("./dist/fees");
    let world =
        project("node --test", &[(".gitignore", "dist"), ("src/[fees].js", SCRIPT), ("fees.test.js", &test)]).await;
    world.configure("{mutation: auto, gate: node --test, setup: 'mkdir -p dist; cp src/*.js dist/fees.js'}");

    let ran = world.edit("sed -i 's/total >= 40/!!(total > 39)/' src/*").prove(&[]).await;

    assert_has(under(ran.report(), "Where to look"), "`src/[fees].js:2`");
    assert_lacks(ran.report(), "with this file broken");
}

#[tokio::test]
async fn a_file_that_no_test_loads_is_one_fact() {
    let world = project("node --test", &[("fees.js", SCRIPT), ("fees.test.js", &script_test("./fees"))]).await;

    let ran = world.commit(&[("tax.js", "exports.rate = 7;\nexports.cap = 9;\n")]).prove(&[]).await;

    assert_has(ran.report(), "- `tax.js`: the tests pass even with this file broken.");
    assert_eq!(unproven(&ran), ["tax.js:1", "tax.js:2"]);
    assert_eq!(flags(&ran.json), ["gate_misses_change"]);
}

#[tokio::test]
async fn a_red_base_does_not_switch_it_off_and_its_red_test_catches_nothing() {
    let test = python_test("assert is_free(99) and not is_free(1)\n\n    def test_red(self):\n        self.fail()");
    let world = project("python3 -m unittest", &[("fees.py", FEES), ("test_fees.py", &test)]).await;

    assert_limit_is_unproven(&world, "fees.py").await.assert_proved("no_new_failures", 0);
}

#[tokio::test]
async fn a_test_that_fails_once_by_chance_catches_nothing() {
    let world = project("python3 -m unittest", &[("fees.py", FEES)]).await;
    let counter = Counter::start(&world).await;
    let flakes = format!(
        "assert '> 50' not in open('fees.py').read() or __import__('os').system('test {} != 1') == 0",
        counter.next()
    );
    world.commit(&[("test_fees.py", &python_test(&flakes))]);

    assert_limit_is_unproven(&world, "fees.py").await;
    assert_eq!(counter.count(), 2);
}

#[tokio::test]
async fn a_mutant_that_hangs_is_caught_and_lines_beyond_the_budget_are_told_apart() {
    let world =
        project("python3 -m unittest", &[("fees.py", FEES), ("test_fees.py", &python_test("assert is_free(99)"))])
            .await;
    world.configure(&json!({"setup": [], "gate": "python3 -m unittest", "mutation": {"timeout": "16s"}}).to_string());
    let loops = "echo 'import signal' >> fees.py; for n in $(seq 60); do echo 'while UNTOUCHED < 7: signal.pause()' >> fees.py; done";

    let ran = world.edit(loops).prove(&[]).await;

    assert_has(ran.report(), "Mutation ended before it reached");
    assert_has(ran.report(), "The tests caught every mistake tried on");
    assert!(flags(&ran.json).contains(&"mutation_incomplete"));
}

#[tokio::test]
async fn in_a_language_without_rules_each_hunk_is_undone() {
    let world = project("sh test.sh", &[]).await;

    let ran = world.edit(GOOD_EDIT).prove(&[]).await;

    assert_has(ran.report(), r#"- `greet.sh:2`: `echo "Hello${1:+, $1}"` → `echo "Hello"`"#);
    let ran = world.edit("echo 'sh greet.sh Ada | grep Ada' >> test.sh").prove(&["--base", "HEAD~2"]).await;
    assert_has(ran.report(), "tried on 1 of 1 changed line.");
}

#[tokio::test]
async fn no_mutant_gives_a_secret_away() {
    let world = project("node --test", &[("fees.js", SCRIPT), ("fees.test.js", &script_test("./fees"))]).await;
    let token = format!("ghp_test{}", "aB3dE6gH".repeat(4));

    let ran = world.edit(&format!("echo 'const token = \"{token}\";' >> fees.js")).prove(&[]).await;

    assert_has(ran.report(), "`fees.js:4`: `a wrong version that is not shown");
    assert_lacks(&ran.output.stdout, "aB3dE6gH");
}

#[tokio::test]
async fn a_part_whose_build_may_fail_unnoticed_is_not_taken_for_unloaded() {
    let code = "#ifndef SLOW\nint main(int total, char **words) {\n  return !(total >= 40);\n}\n#endif\n";
    let world = project("true", &[("fees.c", code), ("test.sh", "! ~/fees && ~/fees $(seq 90)")]).await;
    world.configure("{mutation: auto, setup: 'cc fees.c -o ~/fees 2> /dev/null || true', gate: sh test.sh}");

    let ran = world.edit("sed -i s/40/50/ fees.c").prove(&[]).await;

    assert_has(ran.report(), "→ `return !(total > 50);`");
}

#[tokio::test]
async fn code_that_the_build_leaves_out_is_named_as_that_and_not_by_its_mutants() {
    let c = "int main(int total, char **words) {\n#ifdef TAX\n  total += 40;\n  total *= 40;\n#elif 1 /* usual */\n  \
             return !(total >= 40);\n#else\n  return 40;\n#endif\n}\n#ifdef TAX\nint tax = 40;\n#endif\n";
    let rust = "fn main() {\n    #[cfg(unix)]\n    std::process::exit(i32::from(std::env::args().len() < 40));\n}\n\n\
                #[cfg(windows)]\n/// Doubled.\n#[inline]\nfn tax(total: u32) -> u32 {\n    let more = total + 40;\n    more * 40\n}\n";
    for (path, code, compiler, unproven, uncompiled) in [
        ("fees.c", c, "cc", "fees.c:6", &["fees.c:3-4", "fees.c:8", "fees.c:12"][..]),
        ("fees.rs", rust, "rustc", "fees.rs:3", &["fees.rs:10-11"]),
    ] {
        let world = project("true", &[(path, code), ("test.sh", "! ~/fees && ~/fees $(seq 90)")]).await;
        world.configure(&format!("{{mutation: auto, gate: '{compiler} {path} -o ~/fees && sh test.sh'}}"));

        let ran = world.edit(&format!("sed -i s/40/50/ {path}")).prove(&[]).await;

        let opening = under(ran.report(), "### 🔍 Where to look");
        let items: Vec<&str> = opening.lines().filter(|line| line.starts_with("- `")).collect();
        let (last, stretches) = items.split_last().unwrap();
        let told = |place| format!("- `{place}`: the tests' build leaves this code out.");
        assert_eq!(stretches, Vec::from_iter(uncompiled.iter().map(told)), "{}", ran.report());
        assert!(last.starts_with(&format!("- `{unproven}`: ")) && last.contains('→'), "{last}");
    }
}

#[tokio::test]
async fn a_block_that_no_test_enters_is_one_fact_in_each_language() {
    let python = "def fee(total):\n    if total > 400:\n        total -= 40\n        total *= 40\n        return total + 40\n    return 1\n";
    let ruby =
        "def fee(total)\n  if total > 400\n    total -= 40\n    total *= 40\n    return total + 40\n  end\n  1\nend\n";
    let body =
        "\n  if (total > 400) {\n    total -= 40;\n    total *= 40;\n    return total + 40;\n  }\n  return 1;\n}";
    let script = format!("function fee(total) {{{body}\nprocess.exit(fee(1) - 1);\n");
    let c = format!("int fee(int total) {{{body}\nint main(void) {{ return fee(1) - 1; }}\n");
    let rust = format!("fn fee(mut total: i32) -> i32 {{{body}\nfn main() {{ std::process::exit(fee(1) - 1) }}\n");
    let go = format!("package main; func fee(total int) int {{{body}\nfunc main() {{ _ = 1 / fee(1) }}\n");
    let java = format!(
        "class Fees {{ static int fee(int total) {{{body}\npublic static void main(String[] a) {{ fee(1); }} }}\n"
    );
    for (path, code, gate) in [
        ("fees.py", python, "python3 -c 'import fees; fees.fee(1)'"),
        ("fees.rb", ruby, "ruby -r./fees -e 'fee 1'"),
        ("fees.js", &script, "node -e \"require('./fees')\""),
        ("fees.c", &c, "cc *.c -o ~/fees && ~/fees"),
        ("fees.rs", &rust, "rustc *.rs -o ~/fees && ~/fees"),
        ("fees.go", &go, "go run *.go"),
        ("Fees.java", &java, "java *.java"),
    ] {
        let world = project("sh test.sh", &[(path, code), ("test.sh", gate)]).await;

        let ran = world.edit(&format!("sed -i 3,5s/40/50/ {path}")).prove(&[]).await;

        let items = under(ran.report(), "### 🔍 Where to look").lines().filter(|line| line.starts_with("- `"));
        assert_eq!(
            Vec::from_iter(items),
            [format!("- `{path}:3-5`: no test was seen to run this code.")],
            "{}",
            ran.report()
        );
        assert_eq!(unproven(&ran), [3, 4, 5].map(|line| format!("{path}:{line}")));
    }
}

#[tokio::test]
async fn a_block_whose_test_accepts_any_failure_is_not_said_to_be_unrun() {
    let code = "def is_free(total):\n    total -= 40\n    total *= 40\n    raise ValueError(total + 40)\n";
    let test = python_test("self.assertRaises(BaseException, is_free, 1)");
    let world = project("python3 -m unittest", &[("fees.py", code), ("test_fees.py", &test)]).await;

    let ran = world.edit("sed -i s/40/50/ fees.py").prove(&[]).await;

    assert_has(ran.report(), "`total -= 50` → `total += 50`");
    assert_lacks(ran.report(), "no test was seen to run");
}

#[tokio::test]
async fn sigterm_stops_the_proof_in_the_middle_of_a_step() {
    let waits = python_test("is_free(50) or __import__('time').sleep(600)");
    let world = project("python3 -m unittest", &[("fees.py", FEES), ("test_fees.py", &waits)]).await;
    world.edit("sed -i s/40/50/ fees.py").cli(&["status"]).await;
    let child = world.command(&["prove", "--repo", "checkout", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    world.stored("SELECT id FROM spans WHERE stage = 'mutation'").await;

    kill_process(Pid::from_raw(child.id().unwrap() as i32).unwrap(), Signal::TERM).unwrap();

    let json: Value = serde_json::from_slice(&child.wait_with_output().await.unwrap().stdout).unwrap();
    assert_eq!((&json["status"], &json["reason"]), (&json!("stopped"), &json!("cancelled")));
    world.stored("SELECT id FROM spans WHERE stage = 'mutation' AND outcome = 'interrupted'").await;
}
