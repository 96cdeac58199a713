//! Criteria that a repository's issue templates put into every issue. They say nothing of what one issue asks for.

use agent_build_core::text::Pattern;
use agent_build_core::{Criterion, pattern};

const FOLDERS: [&str; 3] = [".github/", "docs/", ""];

/// What a template has and a criterion lacks: links' addresses, comments, and YAML's escaped line ends.
static UNREAD: Pattern = pattern!(r"\]\([^)\s]*\)|(?s:<!--.*?-->)|\\[nr]");

pub fn is_template(path: &str) -> bool {
    let path = path.to_lowercase();
    let rest = FOLDERS.iter().find_map(|folder| path.strip_prefix(folder)?.strip_prefix("issue_template"));
    rest.is_some_and(|rest| matches!(rest, "" | ".md" | ".txt") || rest.starts_with('/'))
}

/// Whether the author left every criterion as a template has it, and added none. A form is compared by its words too,
/// since those reach the issue unchanged.
pub fn supply_all(templates: &[String], criteria: &[Criterion]) -> bool {
    let templates: Vec<String> = templates.iter().map(|text| words(&UNREAD.replace_all(text, " "))).collect();
    let is_supplied = |criterion: &Criterion| {
        let text = words(&criterion.text);
        templates.iter().any(|template| template.contains(&text))
    };
    !criteria.is_empty() && criteria.iter().all(is_supplied)
}

/// In lower case, each between single spaces.
fn words(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.fold(" ".into(), |all: String, word| all + &word.to_lowercase() + " ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spec;

    #[test]
    fn templates_are_found_wherever_github_looks() {
        for path in
            [".github/ISSUE_TEMPLATE/bug.yml", ".github/issue_template.md", "ISSUE_TEMPLATE", "docs/ISSUE_TEMPLATE.md"]
        {
            assert!(is_template(path), "{path}");
        }
        for path in ["src/issue_template.md", "issue_templates.rs", ".github/pull_request_template.md"] {
            assert!(!is_template(path), "{path}");
        }
    }

    #[test]
    fn a_list_is_the_templates_however_either_is_typed_until_the_author_adds_to_it() {
        let left = "## Acceptance criteria\r\n\r\n- [x] The code has **tests**.\r\n- [ ] [Docs](https://example.com) are updated\r\n";
        for template in [
            "\u{feff}### Acceptance Criteria\n* [ ] The code has **tests**\n* [ ] [Docs](https://example.com) are\n  updated\n",
            "options:\n  - label: The code has **tests**.\n  - label: '[Docs](https://example.com) are updated'\n",
            r#"value: "- [ ] The code has **tests**.\n- [ ] [Docs](https://example.com) are updated""#,
        ] {
            let supplies = |body: &str| supply_all(&[template.into()], &spec::criteria(body));

            assert!(supplies(left), "{template}");
            assert!(!supplies(&format!("{left}- [ ] A name is greeted\n")));
            assert!(!supplies(&left.replace("has", "has browser")));
        }
    }
}
