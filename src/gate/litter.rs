//! What set-up and the gate leave on the untouched base is no part of anyone's change.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Litter even where the base had no test to leave it.
const ALWAYS: [&str; 2] = ["__pycache__/", "node_modules/"];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Litter {
    /// Paths that git neither tracks nor ignores. A directory ends in `/`.
    pub untracked: Vec<String>,
    /// Tracked files, with the blob that each became.
    pub edited: BTreeMap<String, String>,
}

impl Litter {
    pub fn extend(&mut self, mut more: Self) {
        self.untracked.append(&mut more.untracked);
        self.untracked.sort();
        self.untracked.dedup();
        self.edited.append(&mut more.edited);
    }

    /// In gitignore's syntax. A tool's own directory, such as `.pytest_cache`, is litter at any depth.
    pub fn exclusions(&self) -> String {
        let pattern = |path: &String| {
            let name = path.strip_suffix('/').and_then(|dir| dir.rsplit('/').next());
            match name.filter(|name| name.starts_with('.') || name.starts_with("__")) {
                Some(name) => format!("{}/", escaped(name)),
                None => format!("/{}", escaped(path)),
            }
        };
        let found = self.untracked.iter().filter(|path| !path.contains('\n')).map(pattern);
        ALWAYS.into_iter().map(String::from).chain(found).map(|line| line + "\n").collect()
    }
}

fn escaped(path: &str) -> String {
    path.chars().flat_map(|c| "\\*?[ #!".contains(c).then_some('\\').into_iter().chain([c])).collect()
}
