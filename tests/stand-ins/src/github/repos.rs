//! How a test sets up repositories and looks into their git data.

use std::path::{Path, PathBuf};

use super::GitHub;
use super::git::{self, BareRepo, Ignored};
use super::pulls::Team;
use super::pushes::Branches;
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
        self.bare(repo).commit(default_branch, None, dir.as_ref(), Ignored::Leave, false).expect("a first commit");
    }

    /// Adds or replaces files, with no webhook. A new branch starts from the default one. Returns the commit's id.
    pub fn commit(&self, repo: &str, branch: &str, files: &[(&str, &str)]) -> String {
        let (parent, signed) = self.with_repo(repo, |repo| (repo.start_of(branch), repo.signature_rule.is_some()));
        let source = git::folder_of(files);
        let commit =
            self.bare(repo).commit(branch, parent.as_deref(), source.path(), Ignored::Take, signed).expect("a commit");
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

    /// A push to these branches is declined unless GitHub, or a person in the test, signed its commits.
    pub fn require_signatures(&self, repo: &str, on: Branches) {
        self.with_repo(repo, |repo| repo.signature_rule = Some(on));
    }

    /// The API lists the rule for every branch. Pushes are not held to it.
    pub fn add_ruleset(&self, repo: &str, rule: &str, app_may_bypass: bool) {
        self.with_repo(repo, |repo| repo.rulesets.push((rule.to_owned(), app_may_bypass)));
    }

    /// Those that the repository has, on an issue or not.
    pub fn label_names(&self, repo: &str) -> Vec<String> {
        self.with_repo(repo, |repo| repo.labels.iter().map(|label| label.name.clone()).collect())
    }

    pub fn is_signed(&self, repo: &str, revision: &str) -> bool {
        let git = self.bare(repo);
        git.is_signed(&git.resolve(revision).expect("a commit"))
    }

    /// As for a private repository on a plan without draft pull requests.
    pub fn disable_drafts(&self, repo: &str) {
        self.with_repo(repo, |repo| repo.lacks_drafts = true);
    }

    /// A team with access to the repository, so that it can be asked for a review.
    pub fn add_team(&self, repo: &str, slug: &str) {
        let id = self.shared.state().next_id();
        self.with_repo(repo, |repo| repo.teams.push(Team { id, slug: slug.to_owned() }));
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
        state.follow_branches(key, |_| true, GHOST);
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
