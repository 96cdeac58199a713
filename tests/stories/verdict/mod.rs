//! Green means green: what the gate's result on a tree is called, and when.

mod audit;
mod flakes;
mod prove;
mod red_base;
mod reuse;
mod swallowed;
mod untested;

use serde_json::Value;

use crate::proof::support::{Counter, flags};
use crate::world::*;

const CALC: &str = "PRECISION = 0\n\n\ndef add(a, b):\n    return a + b\n";
const CALC_TESTS: &str = "import os\nimport unittest\n\nimport calc\n\n\nclass Calc(unittest.TestCase):\n    \
    def test_add(self):\n        self.assertEqual(calc.add(1, 2), 3)\n";
const ADDS_DOUBLE: &str = "printf '\\n\\ndef double(a):\\n    return 2 * a\\n' >> calc.py
printf '\\n    def test_double(self):\\n        self.assertEqual(calc.double(2), 4)\\n' >> test_calc.py";
const BREAKS_ADD: &str = "sed -i 's/a + b/a - b/' calc.py";
const UNITTEST: &str = "python3 -m unittest";

/// A Python project with `add` and its test, and these more tests. The implementer adds `double`.
async fn calc(gate: &str, tests: &[(&str, &str)]) -> World {
    let world = World::new().await;
    let more: String = tests.iter().map(|(name, body)| format!("\n    def {name}(self):\n        {body}\n")).collect();
    world.git(&["rm", "greet.sh", "test.sh"]);
    world.commit(&[("calc.py", CALC), ("test_calc.py", &format!("{CALC_TESTS}{more}"))]);
    world.configure(&format!("gate: {gate}\nsetup: []\nmutation: off\n"));
    world.agents.script("implementer", [delivers(ADDS_DOUBLE)]);
    world
}

fn headline(report: &str) -> String {
    steady(report.lines().find(|line| line.starts_with("**")).unwrap_or_else(|| panic!("no headline in:\n{report}")))
}

impl World {
    /// Commits what `shell` does to the checkout.
    pub fn edit(&self, shell: &str) -> &Self {
        let status =
            std::process::Command::new("bash").args(["-ec", shell]).current_dir(self.path("checkout")).status();
        assert!(status.unwrap().success());
        self.commit(&[])
    }

    pub async fn prove(&self, args: &[&str]) -> Ran {
        let output = self.cli(&[&["prove", "--repo", "checkout", "--json"], args].concat()).await;
        let json: Value = serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("no JSON: {output:#?}"));
        Ran { output, json }
    }
}

impl Ran {
    #[track_caller]
    pub fn assert_proved(&self, status: &str, code: i32) -> &Self {
        assert_eq!((self.json["status"].as_str(), self.output.code), (Some(status), code), "{}", self.report());
        self
    }
}
