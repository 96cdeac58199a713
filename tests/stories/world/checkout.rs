//! The local checkout, and the commands that work on it.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::{PATIENCE, SPEC, TITLE, World};

#[derive(Debug)]
pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// What `run --json` gave.
#[derive(Debug)]
pub struct Ran {
    pub output: Output,
    pub json: Value,
}

impl World {
    pub(super) fn make_checkout(&self, files: &Path) {
        assert!(Command::new("cp").arg("-rT").arg(files).arg(self.path("checkout")).status().unwrap().success());
        self.git(&["init", "--quiet", "--initial-branch=main"]);
        self.commit(&[]);
    }

    /// Runs git in the checkout.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        let mut git = Command::new("git");
        git.current_dir(self.path("checkout")).env("GIT_CONFIG_GLOBAL", "/dev/null");
        let output = git
            .args(["-c", "user.name=maintainer", "-c", "user.email=maintainer@example.com"])
            .args(["-c", "maintenance.auto=false"])
            .args(args)
            .output()
            .unwrap();
        assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim_end().into()
    }

    /// Commits files to the checkout. Before `serve` first starts, they reach GitHub too.
    pub fn commit(&self, files: &[(&str, &str)]) -> &Self {
        for (name, text) in files {
            let path = self.path("checkout").join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message=Change the base"]);
        self
    }

    /// Commits `.github/agent-build.yml`. Mutation is off unless that mentions it, since few implementers here write a test.
    pub fn configure(&self, yaml: &str) -> &Self {
        let yaml = match yaml.strip_prefix('{') {
            _ if yaml.contains("mutation") => yaml.into(),
            Some(keys) => format!("{{mutation: off, {keys}"),
            None => format!("{}\nmutation: off\n", yaml.trim_end_matches('\n')),
        };
        self.commit(&[(".github/agent-build.yml", &yaml)])
    }

    pub async fn cli(&self, args: &[&str]) -> Output {
        let output = tokio::time::timeout(PATIENCE * 5, self.command(args).output()).await.unwrap().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into();
        Output { code: output.status.code().unwrap(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// `run --json` on the usual spec.
    pub async fn run(&self) -> Ran {
        self.run_spec(&format!("# {TITLE}\n\n{SPEC}")).await
    }

    pub async fn run_spec(&self, spec: &str) -> Ran {
        std::fs::write(self.path("spec.md"), spec).unwrap();
        let output = self.cli(&["run", "spec.md", "--repo", "checkout", "--json"]).await;
        let json = serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("no JSON: {output:#?}"));
        Ran { output, json }
    }
}

impl Ran {
    pub fn report(&self) -> &str {
        self.json["report"].as_str().unwrap()
    }

    #[track_caller]
    pub fn branch(&self) -> &str {
        self.json["branch"].as_str().unwrap_or_else(|| panic!("no branch:\n{}", self.report()))
    }

    #[track_caller]
    pub fn assert_approved(&self, rounds: u64) -> &Self {
        let found = (self.json["status"].as_str(), self.json["rounds"].as_u64(), self.output.code);
        assert_eq!(found, (Some("approved"), Some(rounds), 0), "{}\n{}", self.report(), self.output.stderr);
        self
    }

    #[track_caller]
    pub fn assert_stopped(&self, reason: &str) -> &Self {
        let found = (self.json["reason"].as_str(), self.output.code);
        assert_eq!(found, (Some(reason), 1), "{}\n{}", self.report(), self.output.stderr);
        self
    }
}
