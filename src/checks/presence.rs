//! Whether the paths that a task modifies are in the tree.

use agent_build_analysis::config::Globs;
use agent_build_analysis::proof::Record;
use agent_build_core::TreeId;

use super::{CheckRunner, Made};

/// Each of `paths` may be a file, a directory or a pattern.
pub async fn check(runner: &CheckRunner<'_>, tree: &TreeId, paths: &[String]) -> Made {
    let files = runner.mirror.paths(tree).await?;
    let is_there = |path: &String| {
        let inside = format!("{}/", path.trim_end_matches('/'));
        let matches = |globs: Globs| files.iter().any(|file| globs.matches(file));
        files.contains(path)
            || files.range(inside.clone()..).next().is_some_and(|file| file.starts_with(&inside))
            || (path.contains('*') && Globs::new(vec![path.clone()]).is_ok_and(matches))
    };
    Ok((Record::Absent(paths.iter().filter(|path| !is_there(path)).cloned().collect()), true))
}
