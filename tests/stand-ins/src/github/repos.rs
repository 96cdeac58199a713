//! How a test sets up repositories and looks into their git data.

use std::path::{Path, PathBuf};

use super::GitHub;
use super::git::{BareRepo, Ignored};
use super::state::{GHOST, Repo, Role};

impl GitHub {
    /// A private repository, named `owner/name`, with the App installed. With no files it has no commit.
    pub fn create_repo(&self, repo: &str, default_branch: &str, files: &[(&str, &str)]) {
        let (owner, name) = repo.split_once('/').expect("a repository is named owner/name");
        let mut state = self.shared.state();
        assert!(state.find_repo(repo).is_none(), "{repo} exists already");
        let (id, owner) = (state.next_id(), state.sign_up(owner).login);
        let git = BareRepo::init(self.shared.dir.path().join(format!("{id}.git")), default_branch);
        state.repos.push(Repo {
            id,
            owner,
            name: name.to_owned(),
            default_branch: default_branch.to_owned(),
            git: git.expect("a bare repository"),
            ..Repo::default()
        });
        drop(state);
        if !files.is_empty() {
            self.commit(repo, default_branch, files);
        }
    }

    /// The first commit holds what `git add` would take from `dir`, with modes and symlinks.
    pub fn create_repo_from_dir(&self, repo: &str, default_branch: &str, dir: impl AsRef<Path>) {
        self.create_repo(repo, default_branch, &[]);
        self.bare(repo).commit(default_branch, None, dir.as_ref(), Ignored::Leave).expect("a first commit");
    }

    /// A person adds or replaces files. A new branch starts from the default one. Returns the commit's id.
    pub fn commit(&self, repo: &str, branch: &str, files: &[(&str, &str)]) -> String {
        let source = tempfile::tempdir().expect("a temporary directory");
        for (path, content) in files {
            let path = source.path().join(path);
            std::fs::create_dir_all(path.parent().expect("a parent")).expect("a directory");
            std::fs::write(path, content).expect("a file");
        }
        let git = self.bare(repo);
        let parent = git.tip(branch).or_else(|| git.tip(&self.with_repo(repo, |repo| repo.default_branch.clone())));
        let commit = git.commit(branch, parent.as_deref(), source.path(), Ignored::Take).expect("a commit");
        self.follow_quietly(repo);
        commit
    }

    /// Until this is called, a person's role is [`Role::None`].
    pub fn set_permission(&self, repo: &str, login: &str, role: Role) {
        let account = self.shared.state().sign_up(login);
        self.with_repo(repo, |repo| repo.roles.insert(account.id, role));
    }

    /// Every push is declined as a branch rule would, with `rule` as the reason.
    pub fn refuse_pushes(&self, repo: &str, rule: &str) {
        self.with_repo(repo, |repo| repo.push_rule = Some(rule.to_owned()));
    }

    pub fn make_public(&self, repo: &str) {
        self.with_repo(repo, |repo| repo.is_public = true);
    }

    pub fn allow_pushes(&self, repo: &str) {
        self.with_repo(repo, |repo| repo.push_rule = None);
    }

    pub fn repo_id(&self, repo: &str) -> u64 {
        self.with_repo(repo, |repo| repo.id)
    }

    /// The bare repository.
    pub fn git_dir(&self, repo: &str) -> PathBuf {
        self.bare(repo).dir
    }

    /// Runs git in the bare repository and returns its output, less the final line end.
    pub fn git(&self, repo: &str, arguments: &[&str]) -> String {
        let output = self.bare(repo).run(arguments).expect("git succeeds");
        self.follow_quietly(repo);
        output.trim_end_matches('\n').to_owned()
    }

    /// Sorted by name.
    pub fn branches(&self, repo: &str) -> Vec<String> {
        self.git(repo, &["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"])
            .lines()
            .map(Into::into)
            .collect()
    }

    /// `None` when the revision has no such file. An unknown revision panics.
    pub fn file(&self, repo: &str, revision: &str, path: &str) -> Option<String> {
        let tree = self.git(repo, &["rev-parse", "--verify", &format!("{revision}^{{tree}}")]);
        self.bare(repo).run(&["cat-file", "blob", &format!("{tree}:{path}")]).ok()
    }

    /// Pull requests follow what a test does to branches, with no webhook.
    fn follow_quietly(&self, repo: &str) {
        let mut state = self.shared.state();
        let key = state.repo_key(repo);
        state.follow_branches(key, GHOST);
    }

    fn bare(&self, repo: &str) -> BareRepo {
        self.with_repo(repo, |repo| repo.git.clone())
    }

    pub(super) fn with_repo<T>(&self, repo: &str, act: impl FnOnce(&mut Repo) -> T) -> T {
        let mut state = self.shared.state();
        let key = state.repo_key(repo);
        act(state.repo_mut(key))
    }
}
