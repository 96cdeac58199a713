//! Pull requests whose branch is in another repository.

use super::inspect::PullRequest;
use super::people::Person;
use super::pulls::Pull;
use super::state::{RepoKey, State, ThreadKey};
use super::webhooks::{Creation, Notice};
use super::{GitHub, Role};

impl State {
    pub fn catch_up_with_fork(&mut self, key: ThreadKey, fork: RepoKey) {
        let (git, forks) = (self.repo(key.repo).git.clone(), self.repo(fork).git.clone());
        let pull = self.pull_mut(key);
        pull.head_sha = forks.tip(&pull.head).expect("the fork's branch");
        pull.base_sha = git.tip(&pull.base).expect("the base");
        let refspec = format!("+{}:refs/pull/{}/head", pull.head_sha, key.number);
        git.run(&["fetch", "--quiet", &forks.dir.to_string_lossy(), &refspec]).expect("the fork's commits");
    }

    pub fn follow_fork(&mut self, fork: RepoKey, branch: &str, sender: &str) -> Vec<Notice> {
        let all = (0..self.repos.len()).flat_map(|repo| self.pulls(RepoKey(repo)));
        let moved = all.filter(|(.., pull)| pull.fork == Some(fork) && pull.head == branch);
        let moved: Vec<_> = moved.map(|(key, _, pull)| (key, pull.head_sha.clone())).collect();
        let follow = |(key, before): (ThreadKey, String)| {
            self.catch_up(key);
            let notice = self.thread_notice(key, "synchronize", sender);
            notice.with("before", before.into()).with("after", self.pull(key).head_sha.clone().into())
        };
        moved.into_iter().map(follow).collect()
    }
}

impl GitHub {
    /// A private copy of the repository's branches, which `owner` may write to. Returns its name.
    pub fn fork(&self, repo: &str, owner: &str) -> String {
        let (name, default_branch) = self.with_repo(repo, |repo| (repo.name.clone(), repo.default_branch.clone()));
        let fork = format!("{owner}/{name}");
        self.create_repo(&fork, &default_branch, &[]);
        self.set_permission(&fork, owner, Role::Admin);
        self.git(&fork, &["fetch", "--quiet", &self.git_dir(repo).to_string_lossy(), "refs/heads/*:refs/heads/*"]);
        fork
    }
}

impl Person {
    /// Toward the default branch.
    pub fn opens_pull_request_from_fork(
        &self,
        repo: &str,
        fork: &str,
        head: &str,
        title: &str,
    ) -> Creation<PullRequest> {
        let mut state = self.shared.state();
        let (repo, fork) = (state.repo_key(repo), Some(state.repo_key(fork)));
        let pull = Pull { head: head.into(), fork, base: state.repo(repo).default_branch.clone(), ..Pull::default() };
        let (key, notice) = state.open_pull(repo, &self.login, title, "", pull);
        Creation { created: state.pull_request(key), event: self.event([notice]) }
    }
}
