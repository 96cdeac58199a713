//! Closing keywords, such as `Fixes #1`, in pull requests and commit messages.

use super::state::{RepoKey, State, ThreadKey};
use super::webhooks::Notice;

const KEYWORDS: [&str; 9] = ["close", "closes", "closed", "fix", "fixes", "fixed", "resolve", "resolves", "resolved"];

impl State {
    /// The issues that follow a keyword outside code, as `#1`, `owner/name#1` or a URL.
    fn named_issues(&self, home: RepoKey, text: &str) -> Vec<ThreadKey> {
        let mut named = Vec::new();
        for line in text.split('`').step_by(2).flat_map(str::lines) {
            let words: Vec<_> = line.split_whitespace().collect();
            for pair in words.windows(2) {
                let keyword = pair[0].trim_start_matches(|it: char| !it.is_alphanumeric()).trim_end_matches(':');
                if KEYWORDS.contains(&keyword.to_lowercase().as_str()) {
                    named.extend(self.referenced_issue(home, pair[1]));
                }
            }
        }
        named
    }

    fn referenced_issue(&self, home: RepoKey, word: &str) -> Option<ThreadKey> {
        let word = word.trim_end_matches(|it: char| it.is_ascii_punctuation());
        let (repo, number) = match word.strip_prefix(&format!("{}/", self.urls.web)) {
            Some(path) => path.split_once("/issues/")?,
            None => word.split_once('#')?,
        };
        let repo = if repo.is_empty() { home } else { self.find_repo(repo)? };
        self.find_thread(repo, number.parse().ok()?).filter(|key| self.thread(*key).pull.is_none())
    }

    pub fn close_named_issues(&mut self, home: RepoKey, text: &str, sender: &str) -> Vec<Notice> {
        self.named_issues(home, text).into_iter().filter_map(|key| self.set_closed(key, sender, true)).collect()
    }

    /// The pull requests, in any state and any repository, whose merge closes the issue.
    pub fn closing_pulls(&self, issue: ThreadKey) -> Vec<ThreadKey> {
        let pulls = (0..self.repos.len()).flat_map(|repo| self.pulls(RepoKey(repo)));
        let mentions = [format!("#{}", issue.number), format!("/issues/{}", issue.number)];
        pulls
            .filter(|(_, thread, _)| mentions.iter().any(|mention| thread.body.contains(mention)))
            .filter(|(key, _, pull)| pull.base == self.repo(key.repo).default_branch)
            .filter(|(key, thread, _)| self.named_issues(key.repo, &thread.body).contains(&issue))
            .map(|(key, ..)| key)
            .collect()
    }
}
