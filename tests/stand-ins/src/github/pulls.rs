//! A pull request's life: it follows its branch until it is closed or merged.

use serde_json::{Value, json};

use super::checks::{BAD_CONCLUSIONS, COMPLETED};
use super::commits::{Commit, Identity};
use super::inspect::PullRequest;
use super::people::Person;
use super::reviews::Review;
use super::state::{RepoKey, State, Thread, ThreadKey, now};
use super::webhooks::{Creation, Event, Notice};

pub const NO_DRAFTS: &str = "Draft pull requests are not supported in this repository.";

#[derive(Clone, Default)]
pub struct Pull {
    pub head: String,
    /// The repository that has `head`, if not the pull request's own.
    pub fork: Option<RepoKey>,
    pub base: String,
    pub draft: bool,
    pub head_sha: String,
    /// Where the base was when the head last moved. As on GitHub, it does not follow the base.
    pub base_sha: String,
    pub merge: Option<Merge>,
    pub reviews: Vec<Review>,
    /// The people and teams whose review is awaited.
    pub reviewers: Vec<String>,
    pub teams: Vec<Team>,
    /// The base and head for which `mergeable` was last asked.
    pub asked_for: Option<(String, String)>,
}

#[derive(Clone)]
pub struct Merge {
    pub commit: String,
    pub by: String,
}

#[derive(Clone)]
pub struct Team {
    pub id: u64,
    pub slug: String,
}

impl Team {
    pub fn is(&self, slug: &str) -> bool {
        self.slug.eq_ignore_ascii_case(slug)
    }

    pub fn json(&self) -> Value {
        json!({"id": self.id, "slug": self.slug, "name": self.slug, "type": "organization"})
    }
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
        if let Some(fork) = self.pull(key).fork {
            return self.catch_up_with_fork(key, fork);
        }
        let (git, pull) = (self.repo(key.repo).git.clone(), self.pull_mut(key));
        let tip = |branch| git.tip(branch).unwrap_or_else(|| panic!("an open pull request needs its branch {branch}"));
        (pull.head_sha, pull.base_sha) = (tip(&pull.head), tip(&pull.base));
        git.run(&["update-ref", &format!("refs/pull/{}/head", key.number), &pull.head_sha]).expect("a ref");
    }

    /// Brings the open pull requests in line with the branches. One that lost a branch or all its commits closes.
    pub fn follow_branches(
        &mut self,
        repo: RepoKey,
        may_have_moved: impl Fn(&str) -> bool,
        sender: &str,
    ) -> Vec<Notice> {
        let open = self.pulls(repo).filter(|(_, thread, pull)| thread.closed_at.is_none() && pull.fork.is_none());
        let open = open.filter(|(.., pull)| may_have_moved(&pull.head) || may_have_moved(&pull.base));
        let open: Vec<_> = open.map(|(key, _, pull)| (key, pull.clone())).collect();
        let git = self.repo(repo).git.clone();
        let mut notices = Vec::new();
        for (key, pull) in open {
            match git.tip(&pull.head).zip(git.tip(&pull.base)) {
                None => notices.extend(self.set_closed(key, sender, true)),
                Some((head, base)) if git.is_ancestor(&head, &base) => {
                    if head == pull.head_sha {
                        notices.extend(self.mark_merged(key, base, sender));
                    } else {
                        notices.extend(self.set_closed(key, sender, true));
                    }
                }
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

    fn mark_merged(&mut self, key: ThreadKey, commit: String, sender: &str) -> Vec<Notice> {
        self.pull_mut(key).merge = Some(Merge { commit, by: sender.to_owned() });
        let mut notices = Vec::from_iter(self.set_closed(key, sender, true));
        if self.pull(key).base == self.repo(key.repo).default_branch {
            notices.extend(self.close_named_issues(key.repo, &self.thread(key).body.clone(), sender));
        }
        notices
    }

    pub fn set_draft(&mut self, key: ThreadKey, sender: &str, draft: bool) -> Option<Notice> {
        if self.pull(key).draft == draft {
            return None;
        }
        self.pull_mut(key).draft = draft;
        let (id, actor) = (self.next_id(), self.user_json(self.account(sender)));
        let event = if draft { "convert_to_draft" } else { "ready_for_review" };
        self.thread_mut(key).events.push(json!({"id": id, "event": event, "actor": actor, "created_at": now()}));
        Some(self.thread_notice(key, if draft { "converted_to_draft" } else { "ready_for_review" }, sender))
    }

    /// The `mergeable_state`. The first time that it is asked for after a branch moved, GitHub only starts on it.
    pub fn ask_mergeable(&mut self, key: ThreadKey) -> Option<&'static str> {
        let (git, pull) = (self.repo(key.repo).git.clone(), self.pull(key));
        let base = git.tip(&pull.base).filter(|_| self.thread(key).closed_at.is_none())?;
        let (head, draft) = (pull.head_sha.clone(), pull.draft);
        let asked = (base.clone(), head.clone());
        self.thread_mut_quietly(key).pull.as_mut()?.asked_for.replace(asked.clone()).filter(|it| *it == asked)?;
        let has_bad_run = self.latest_check_runs(key.repo, &head).iter().any(|run| {
            run.status != COMPLETED || BAD_CONCLUSIONS.contains(&run.conclusion.as_deref().unwrap_or_default())
        });
        let has_bad_status = self.latest_statuses(key.repo, &head).iter().any(|status| status.state != "success");
        Some(match git.merged_tree(&base, &head) {
            None => "dirty",
            Some(_) if draft => "draft",
            Some(_) if has_bad_run || has_bad_status => "unstable",
            Some(_) => "clean",
        })
    }
}

impl Person {
    /// From a branch of the same repository.
    pub fn opens_pull_request(
        &self,
        repo: &str,
        head: &str,
        base: &str,
        title: &str,
        body: &str,
    ) -> Creation<PullRequest> {
        let mut state = self.shared.state();
        let (repo, pull) = (state.repo_key(repo), Pull { head: head.into(), base: base.into(), ..Pull::default() });
        let (key, notice) = state.open_pull(repo, &self.login, title, body, pull);
        Creation { created: state.pull_request(key), event: self.event([notice]) }
    }

    pub fn marks_draft(&self, pull: &PullRequest) -> Event {
        self.acts(&pull.issue, |state, key| state.set_draft(key, &self.login, true))
    }

    pub fn marks_ready(&self, pull: &PullRequest) -> Event {
        self.acts(&pull.issue, |state, key| state.set_draft(key, &self.login, false))
    }

    /// With a merge commit. Panics if the pull request is closed, is a draft, or conflicts.
    pub fn merges(&self, pull: &PullRequest) -> Event {
        self.acts(&pull.issue, |state, key| self.merge(state, key, false))
    }

    /// Like [`Person::merges`], but the base gets one new commit and none of the branch's.
    pub fn squashes(&self, pull: &PullRequest) -> Event {
        self.acts(&pull.issue, |state, key| self.merge(state, key, true))
    }

    fn merge(&self, state: &mut State, key: ThreadKey, squashes: bool) -> Vec<Notice> {
        let (git, thread, pull) = (&state.repo(key.repo).git, state.thread(key), state.pull(key).clone());
        assert!(thread.closed_at.is_none() && !pull.draft, "#{} is closed or a draft", key.number);
        let base = git.tip(&pull.base).expect("the base of an open pull request");
        let tree = git.merged_tree(&base, &pull.head_sha).unwrap_or_else(|| panic!("#{} has conflicts", key.number));
        let (parents, message) = if squashes {
            (vec![base], format!("{} (#{})", thread.title, key.number))
        } else {
            (vec![base, pull.head_sha], format!("Merge pull request #{} from {}", key.number, pull.head))
        };
        let commit = Commit::by(Identity::of(state.account(&self.login)), tree, parents, &message);
        let id = git.write_commit(&Commit { committer: Identity::github(), ..commit }, true).expect("a commit");
        let mut notices = state.mark_merged(key, id.clone(), &self.login);
        notices.extend(state.move_branch(key.repo, &pull.base, &id, &self.login));
        notices
    }
}
