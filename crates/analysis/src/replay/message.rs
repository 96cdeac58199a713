//! What a commit's message says of the request behind it.

use agent_build_core::pattern;
use agent_build_core::text::Pattern;

static MERGE: Pattern = pattern!(r"^Merge pull request #(\d+) ");
static SQUASH: Pattern = pattern!(r"\s*\(#(\d+)\)$");
static CLOSING: Pattern = pattern!(r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+#(\d+)\b");
static TRAILER: Pattern = pattern!(r"(?i)^(?:[a-z-]+-by|change-id):\s");

#[derive(Debug, PartialEq)]
pub struct Message {
    pub title: String,
    /// All of it, but for what GitHub and git have added.
    pub text: String,
    /// The pull request that it was merged from.
    pub pull: Option<u64>,
}

impl Message {
    pub fn new(message: &str) -> Self {
        let mut lines: Vec<&str> = message.trim().lines().filter(|line| !TRAILER.is_match(line)).collect();
        let subject = lines.first().copied().unwrap_or_default();
        let pull = MERGE.captures(subject).or(SQUASH.captures(subject)).and_then(|found| found[1].parse().ok());
        if MERGE.is_match(subject) {
            lines.remove(0);
        }
        let text = lines.join("\n").trim().to_owned();
        let title = SQUASH.replace(text.lines().next().unwrap_or_default(), "").into();
        Self { title, text, pull }
    }
}

/// The issues of the same repository that a message or a pull request's body closes.
pub fn closed_issues(text: &str) -> Vec<u64> {
    CLOSING.captures_iter(text).filter_map(|found| found[1].parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_github_and_git_add_is_no_part_of_the_request() {
        let squashed =
            Message::new("Trim names (#12)\r\n\r\nFIXES: #7, and acme/other#8\r\nSigned-off-by: A <a@example.com>\r\n");
        let merged = Message::new("Merge pull request #12 from acme/trim\n\nTrim names\n");

        assert_eq!((squashed.title.as_str(), squashed.pull), ("Trim names", Some(12)));
        assert_eq!(squashed.text, "Trim names (#12)\n\nFIXES: #7, and acme/other#8");
        assert_eq!(closed_issues(&squashed.text), [7]);
        assert_eq!(merged, Message { title: "Trim names".into(), text: "Trim names".into(), pull: Some(12) });
    }
}
