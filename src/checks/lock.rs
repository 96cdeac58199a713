//! Whether a tree still has the tests that were agreed before the code.

use agent_build_analysis::proof::sources::FileChange;
use agent_build_analysis::proof::{Record, sources};
use agent_build_core::{Coverage, TreeId};

use super::{CheckRunner, Made, comparison, reading};

pub async fn check(
    runner: &CheckRunner<'_>,
    start: &TreeId,
    agreed: &TreeId,
    tree: &TreeId,
    coverage: &Coverage,
) -> Made {
    let written = runner.mirror.changes(start, agreed).await?;
    let files = comparison::compare(runner, agreed, tree).await?.files;
    let altered = reading::altered_tests(runner, &files).await?;
    let is_broken = |file: &FileChange| {
        let FileChange { path, before, after } = file;
        let holds_steps = !coverage.steps.is_empty() && runner.base.gate.is_journeys(path);
        let is_named = holds_steps || coverage.tests.iter().any(|test| test.path == *path);
        // A helper or a mock can empty a test as surely as an edit to it.
        let is_support = sources::is_test_file(path) && sources::is_code(path) && !sources::is_collected(path);
        let is_unreadable = match sources::is_test_file(path) {
            true => before == after,
            false => holds_steps || sources::is_fixture(path) || (is_named && sources::has_free_name(path)),
        };
        (is_named || is_support || written.iter().any(|change| change.path == *path))
            && (is_unreadable || (is_support && before.is_none()) || altered.contains(path))
    };
    Ok((Record::Lock(files.into_iter().filter(is_broken).map(|file| file.path).collect()), true))
}
