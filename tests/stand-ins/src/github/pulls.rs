//! A pull request's life: it follows its branch until it is closed or merged.

use super::state::{RepoKey, State, Thread, ThreadKey};
use super::webhooks::Notice;

#[derive(Clone, Default)]
pub struct Pull {
    pub head: String,
    pub base: String,
    pub draft: bool,
    pub head_sha: String,
    /// Where the base was when the head last moved. As on GitHub, it does not follow the base.
    pub base_sha: String,
}

impl State {
    pub fn pulls(&self, repo: RepoKey) -> impl DoubleEndedIterator<Item = (ThreadKey, &Thread, &Pull)> {
        let threads = self.repo(repo).threads.iter();
        threads.filter_map(move |(&number, thread)| Some((ThreadKey { repo, number }, thread, thread.pull.as_ref()?)))
    }

    pub fn pull(&self, key: ThreadKey) -> &Pull {
        self.thread(key).pull.as_ref().expect("a pull request")
    }

    /// Counts as an update.
    pub fn pull_mut(&mut self, key: ThreadKey) -> &mut Pull {
        self.thread_mut(key).pull.as_mut().expect("a pull request")
    }

    pub fn open_pull(
        &mut self,
        repo: RepoKey,
        author: &str,
        title: &str,
        body: &str,
        pull: Pull,
    ) -> (ThreadKey, Notice) {
        let key = self.open_thread(repo, author, title, body);
        self.thread_mut(key).pull = Some(pull);
        self.catch_up(key);
        (key, self.thread_notice(key, "opened", author))
    }

    /// Points the pull request, and its ref, at its branches as they are now.
    pub fn catch_up(&mut self, key: ThreadKey) {
        let (git, pull) = (self.repo(key.repo).git.clone(), self.pull_mut(key));
        let tip = |branch| git.tip(branch).unwrap_or_else(|| panic!("an open pull request needs its branch {branch}"));
        (pull.head_sha, pull.base_sha) = (tip(&pull.head), tip(&pull.base));
        git.run(&["update-ref", &format!("refs/pull/{}/head", key.number), &pull.head_sha]).expect("a ref");
    }

    /// Brings the open pull requests in line with the branches. One that lost a branch closes.
    pub fn follow_branches(&mut self, repo: RepoKey, sender: &str) -> Vec<Notice> {
        let open = self.pulls(repo).filter(|(_, thread, _)| thread.closed_at.is_none());
        let open: Vec<_> = open.map(|(key, _, pull)| (key, pull.clone())).collect();
        let git = self.repo(repo).git.clone();
        let mut notices = Vec::new();
        for (key, pull) in open {
            match git.tip(&pull.head).zip(git.tip(&pull.base)) {
                None => notices.extend(self.set_closed(key, sender, true)),
                Some((head, _)) if head != pull.head_sha => {
                    self.catch_up(key);
                    let notice = self.thread_notice(key, "synchronize", sender);
                    notices.push(notice.with("before", pull.head_sha.into()).with("after", head.into()));
                }
                Some(_) => {}
            }
        }
        notices
    }
}
