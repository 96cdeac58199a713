//! Changes whose text gives no sign that they are to alter behaviour.

use agent_build_core::text::among;
use serde::{Deserialize, Serialize};

use super::sources::code::Shape;
use super::sources::file::File;
use super::sources::outline::SourceOutline;
use super::sources::paths::is_sample;
use super::sources::{Bag, is_code, is_test_file};
use super::untested::is_aside;

/// Mutation cannot ask about what is gone, so a change with fewer of these is never taken for a refactoring.
const BRANCHES: &str = "if elif elsif unless case when raise throw except catch rescue";

/// Neither adds a test.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reshaping {
    /// Outside docs and examples, the program differs only in comments and layout.
    Layout,
    /// It differs in more, but has lost no branch.
    Code,
}

impl Reshaping {
    pub(super) fn of(files: &[File]) -> Option<Self> {
        let mut old_tests: Bag<_> = files.iter().flat_map(|file| test_names(&file.old)).collect();
        let adds_test = files.iter().flat_map(|file| test_names(&file.new)).any(|name| !old_tests.take(&name));
        if adds_test || files.iter().any(|file| file.change.before.is_none() && is_test_file(&file.change.path)) {
            return None;
        }
        let is_program = |path| is_code(path) && !is_test_file(path) && !is_aside(path);
        let (mut is_same, mut gained_branches) = (true, 0);
        for File { change, old, new } in files.iter().filter(|file| is_program(&file.change.path)) {
            // It is neither read nor mutated.
            if is_sample(&change.path) {
                return None;
            }
            let [old, new] = [old, new].map(program_tokens);
            // A file that cannot be read has no tokens.
            is_same &= !old.is_empty() && Shape::of(&old) == Shape::of(&new);
            let [had, has] = [old, new].map(|all| all.iter().filter(|token| among(token, BRANCHES)).count() as i64);
            gained_branches += has - had;
        }
        if is_same { Some(Self::Layout) } else { (gained_branches >= 0).then_some(Self::Code) }
    }
}

fn test_names<'a>(file: &'a Option<SourceOutline>) -> impl Iterator<Item = &'a String> {
    file.iter().flat_map(|file| &file.cases).map(|case| &case.name)
}

fn program_tokens<'a>(file: &'a Option<SourceOutline>) -> Vec<&'a str> {
    let code = file.iter().flat_map(|file| file.product().into_iter().flatten().map(|at| file.code.at(at)));
    let comments = file.iter().flat_map(|file| &file.code.comments).map(|comment| &*comment.text);
    // The compiler reads these.
    code.chain(comments.filter(|comment| comment.starts_with("//go:"))).collect()
}
