//! A bare repository on disk, worked on with the real `git`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::commits::{Commit, Identity};

#[derive(Clone, Default)]
pub struct BareRepo {
    pub dir: PathBuf,
}

/// Whether a commit takes the files that `.gitignore` names.
#[derive(Clone, Copy, PartialEq)]
pub enum Ignored {
    Take,
    Leave,
}

/// A `git` that no setting of the machine or its user reaches.
pub fn command() -> Command {
    // With a bare name and a changed environment, each start would fork the whole test process.
    static GIT: std::sync::LazyLock<PathBuf> = std::sync::LazyLock::new(|| {
        let path = std::env::var_os("PATH").unwrap_or_default();
        std::env::split_paths(&path).map(|dir| dir.join("git")).find(|git| git.is_file()).expect("git is on PATH")
    });
    undisturbed(&GIT)
}

/// `git http-backend`, without the start of `git` that would only find it.
pub fn http_backend() -> Command {
    static PROGRAMS: std::sync::LazyLock<PathBuf> =
        std::sync::LazyLock::new(|| output(command().arg("--exec-path")).expect("git runs").trim_end().into());
    undisturbed(&PROGRAMS.join("git-http-backend"))
}

fn undisturbed(program: &Path) -> Command {
    let mut git = Command::new(program);
    git.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default());
    git.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_CONFIG_GLOBAL", "/dev/null");
    for role in ["AUTHOR", "COMMITTER"] {
        git.env(format!("GIT_{role}_NAME"), "maintainer").env(format!("GIT_{role}_EMAIL"), "maintainer@example.com");
    }
    git
}

pub fn output(git: &mut Command) -> Result<String> {
    let output = git.output().context("cannot start git")?;
    let arguments: Vec<_> = git.get_args().collect();
    ensure!(output.status.success(), "git {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn is_id(text: &str) -> bool {
    text.len() == 40 && hex::decode(text).is_ok()
}

pub fn folder_of(files: &[(&str, &str)]) -> TempDir {
    let source = tempfile::tempdir().expect("a temporary directory");
    for (path, content) in files {
        let path = source.path().join(path);
        std::fs::create_dir_all(path.parent().expect("a parent")).expect("a directory");
        std::fs::write(path, content).expect("a file");
    }
    source
}

impl BareRepo {
    pub fn init(dir: PathBuf, default_branch: &str) -> Result<Self> {
        output(command().args(["init", "--bare", "--template=", "--initial-branch", default_branch]).arg(&dir))?;
        Ok(Self { dir })
    }

    fn command(&self) -> Command {
        let mut git = command();
        git.env("GIT_DIR", &self.dir).current_dir(&self.dir);
        git
    }

    pub fn run(&self, arguments: &[&str]) -> Result<String> {
        output(self.command().args(arguments))
    }

    pub fn tip(&self, branch: &str) -> Option<String> {
        let name = format!("refs/heads/{branch}");
        // Most replies ask this, and git would only read the same file, unless the ref is packed.
        let loose = std::fs::read_to_string(self.dir.join(&name)).ok().filter(|text| is_id(text.trim()));
        let tip = loose.or_else(|| self.run(&["show-ref", "--verify", "--hash", &name]).ok())?;
        Some(tip.trim().to_owned())
    }

    /// The commit that an id, a branch or a tag names.
    pub fn resolve(&self, name: &str) -> Option<String> {
        let arguments = ["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")];
        self.ask_about(&[name], &arguments)
    }

    /// Git's answer, if it has one. Where `revisions` are all ids it cannot change, so git is asked only once.
    pub fn ask_about(&self, revisions: &[&str], arguments: &[&str]) -> Option<String> {
        static ANSWERS: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());
        let (answers, question) = (|| ANSWERS.lock().expect("no panic"), format!("{:?} {arguments:?}", self.dir));
        if let Some(answer) = answers().get(&question) {
            return Some(answer.clone());
        }
        let answer = self.run(arguments).ok()?.trim().to_owned();
        if revisions.iter().all(|revision| is_id(revision)) {
            answers().insert(question, answer.clone());
        }
        Some(answer)
    }

    pub fn branches_at(&self, commit: &str) -> Vec<String> {
        let names = self.run(&["for-each-ref", "--format=%(refname:lstrip=2)", "--points-at", commit, "refs/heads"]);
        names.unwrap_or_default().lines().map(Into::into).collect()
    }

    /// Commits the files in `source` over those of `parent`, and points `branch` at the result.
    pub fn commit(
        &self,
        branch: &str,
        parent: Option<&str>,
        source: &Path,
        ignored: Ignored,
        signed: bool,
    ) -> Result<String> {
        let (author, tree) =
            (Identity::new("maintainer", "maintainer@example.com"), self.tree_with(parent, source, ignored)?);
        let message = if parent.is_some() { "Change files" } else { "Start the project" };
        let id =
            self.write_commit(&Commit::by(author, tree, Vec::from_iter(parent.map(Into::into)), message), signed)?;
        self.run(&["update-ref", &format!("refs/heads/{branch}"), &id])?;
        Ok(id)
    }

    /// The tree of `parent` with the files in `source` over it.
    pub fn tree_with(&self, parent: Option<&str>, source: &Path, ignored: Ignored) -> Result<String> {
        let scratch = tempfile::tempdir()?;
        let source = source.canonicalize().with_context(|| source.display().to_string())?;
        let git = |arguments: &[&str]| {
            let mut git = self.command();
            git.env("GIT_INDEX_FILE", scratch.path().join("index")).env("GIT_WORK_TREE", &source).current_dir(&source);
            output(git.args(arguments)).map(|text| text.trim().to_owned())
        };
        if let Some(parent) = parent {
            git(&["read-tree", parent])?;
        }
        git(&["add", "--ignore-removal", if ignored == Ignored::Take { "--force" } else { "--no-force" }, "."])?;
        git(&["write-tree"])
    }
}
