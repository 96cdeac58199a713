//! Trees that take one part from a change and the rest from its start: its tests alone, or all but its gate.

use agent_build_analysis::proof::reading::ChangeReading;
use agent_build_analysis::proof::sources;
use agent_build_analysis::proof::sources::FileChange;
use agent_build_core::{Coverage, TreeId};
use anyhow::Result;

use super::{CheckRunner, reading};
use crate::git::{Change, trees};

/// Files past these limits are compared as if they were binary.
const MAX_FILE_BYTES: u64 = 1024 * 1024;
const MAX_TOTAL_BYTES: u64 = 64 * 1024 * 1024;

/// How one tree differs from another, with the texts.
pub struct Comparison {
    from: TreeId,
    to: TreeId,
    changes: Vec<Change>,
    /// One for each of `changes`.
    pub files: Vec<FileChange>,
}

/// The code of one tree with the tests of another.
pub struct Crossed {
    pub tree: TreeId,
    /// The test files that were added or changed.
    pub test_files: Vec<String>,
    /// The paths that change in more than their tests.
    pub rest: Vec<String>,
    /// The new files among `rest` that hold tests, which cannot be taken to the other tree at all.
    pub new_with_tests: Vec<String>,
}

pub async fn compare(runner: &CheckRunner<'_>, from: &TreeId, to: &TreeId) -> Result<Comparison> {
    let mut changes = runner.mirror.changes(from, to).await?;
    changes.retain(|change| !runner.base.is_plan_file(&change.path));
    let blobs: Vec<String> = changes.iter().flat_map(Change::contents).collect();
    let mut room = MAX_TOTAL_BYTES;
    let mut fits = |sizes: &[u64]| {
        let left =
            if sizes.iter().all(|size| *size <= MAX_FILE_BYTES) { room.checked_sub(sizes.iter().sum()) } else { None };
        left.inspect(|left| room = *left).is_some()
    };
    let fitting: Vec<bool> = runner.mirror.sizes(&blobs).await?.chunks(2).map(&mut fits).collect();
    let wanted = blobs.chunks(2).zip(&fitting).filter(|(_, fits)| **fits).flat_map(|(pair, _)| pair.to_vec());
    let mut contents = runner.mirror.blobs(&wanted.collect::<Vec<_>>()).await?.into_iter();
    let file = |(change, fits): (&Change, bool)| {
        let mut text = || String::from_utf8(fits.then(|| contents.next()).flatten().flatten()?).ok();
        let (before, after) = (text().unwrap_or_default(), text().unwrap_or_default());
        FileChange {
            path: change.path.clone(),
            before: (!change.is_addition()).then_some(before),
            after: (!change.is_removal()).then_some(after),
        }
    };
    let files = changes.iter().zip(fitting).map(file).collect();
    Ok(Comparison { from: from.clone(), to: to.clone(), changes, files })
}

impl Comparison {
    pub fn reversed(&self) -> Self {
        let undone = |FileChange { path, before, after }| FileChange { path, before: after, after: before };
        Self {
            from: self.to.clone(),
            to: self.from.clone(),
            changes: self.changes.iter().cloned().map(Change::undone).collect(),
            files: self.files.iter().cloned().map(undone).collect(),
        }
    }
}

/// A new script counts as a test, whatever its name, when `coverage` says that it is one.
pub async fn cross(runner: &CheckRunner<'_>, comparison: &Comparison, coverage: &Coverage) -> Result<Crossed> {
    let (mut taken, mut test_files, mut rest) = (Vec::new(), Vec::new(), Vec::new());
    let (mut inline, mut new_with_tests) = (reading::inline_tests(runner, &comparison.files).await?, Vec::new());
    for (change, file) in comparison.changes.iter().zip(&comparison.files) {
        let is_named = file.before.is_none() && coverage.tests.iter().any(|test| test.path == file.path);
        if sources::is_test_file(&file.path)
            || sources::is_fixture(&file.path)
            || runner.base.gate.is_journeys(&file.path)
            || (is_named && sources::has_free_name(&file.path))
        {
            taken.push(change.clone());
            test_files.extend(file.after.as_ref().map(|_| file.path.clone()));
            continue;
        }
        let tests = inline.remove(&file.path);
        if file.before.is_none() && tests.as_ref().is_some_and(|tests| tests.has_any) {
            new_with_tests.push(file.path.clone());
        }
        let spliced = tests.and_then(|tests| tests.crossed);
        if spliced.is_none() || spliced != file.after {
            rest.push(file.path.clone());
        }
        if let Some(text) = spliced {
            taken.push(trees::rewritten(&runner.mirror, change, text).await?);
        }
    }
    let tree = match (&taken[..], &rest[..]) {
        ([], _) => comparison.from.clone(),
        (_, []) => comparison.to.clone(),
        _ => trees::tree_with(&runner.mirror, &comparison.from, &taken).await?,
    };
    Ok(Crossed { tree, test_files, rest, new_with_tests })
}

/// The changed tree with what the gate runs put back, if the change alters that.
pub async fn with_base_definition(
    runner: &CheckRunner<'_>,
    comparison: &Comparison,
    reading: &ChangeReading,
) -> Result<Option<TreeId>> {
    let mut undone = Vec::new();
    for (change, file) in comparison.changes.iter().zip(&comparison.files) {
        if let Some(text) = reading.spliced(file) {
            undone.push(trees::rewritten(&runner.mirror, change, text.clone()).await?);
        } else if reading.base_definition.contains_key(&file.path) {
            undone.push(change.clone().undone());
        }
    }
    if undone.is_empty() { Ok(None) } else { trees::tree_with(&runner.mirror, &comparison.to, &undone).await.map(Some) }
}

/// The paths that `coverage` names, where `tree` has no test.
pub async fn not_tests(
    runner: &CheckRunner<'_>,
    tree: &TreeId,
    comparison: &Comparison,
    coverage: &Coverage,
) -> Result<Vec<String>> {
    let mut named: Vec<String> = coverage.tests.iter().map(|test| test.path.clone()).collect();
    named.sort();
    named.dedup();
    let texts = runner.texts(tree, named.clone()).await?;
    let is_new = |path: &String| comparison.files.iter().any(|file| file.path == *path && file.before.is_none());
    let is_test = |path: &String| sources::is_test_file(path) || (is_new(path) && sources::has_free_name(path));
    let others = texts.iter().filter(|(path, _)| !is_test(path));
    let others: Vec<_> =
        others.map(|(path, text)| FileChange { path: path.clone(), before: None, after: Some(text.clone()) }).collect();
    let inline = reading::inline_tests(runner, &others).await?;
    let has_tests = |path: &String| is_test(path) || inline.get(path).is_some_and(|tests| tests.has_any);
    named.retain(|path| !(texts.contains_key(path) && has_tests(path)));
    Ok(named)
}
