//! Finds the XML reports that a command wrote, by comparing the likely files before and after it.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use rustix::fs::{Mode, OFlags};

const MAX_DEPTH: usize = 8;
/// Files and folders looked at in one search, the shallowest first.
const MAX_ENTRIES: usize = 200_000;
/// A longer report is read as one that was cut off.
const MAX_REPORT_BYTES: u64 = 32 * 1024 * 1024;

const FOREIGN: [&str; 5] = ["node_modules", "vendor", "venv", "site-packages", "__pycache__"];
const REPORT_FOLDERS: [&str; 8] = [
    "failsafe-reports",
    "junit",
    "nextest",
    "reports",
    "surefire-reports",
    "test-reports",
    "test-results",
    "test_results",
];

/// Changes with every write, and a program cannot set it back.
type Stamp = (u64, u64, i64, i64);

pub struct Reports {
    dir: PathBuf,
    named: Vec<PathBuf>,
    globs: Vec<String>,
    before: BTreeMap<PathBuf, Stamp>,
}

impl Reports {
    /// Call before the command starts in `dir`.
    pub fn watch(dir: &Path, command: &str, globs: &[String]) -> Self {
        let words = command.split(|c: char| c.is_whitespace() || "=:,;'\"<>()&|".contains(c));
        let named = words.filter(|word| word.ends_with(".xml")).map(|word| dir.join(word)).collect();
        let mut reports = Self { dir: dir.into(), named, globs: globs.into(), before: BTreeMap::new() };
        reports.before = reports.find();
        reports
    }

    pub fn written(self) -> impl Iterator<Item = String> {
        self.find()
            .into_iter()
            .filter(move |(path, stamp)| self.before.get(path) != Some(stamp))
            .filter_map(|(path, _)| read(&path))
    }

    fn find(&self) -> BTreeMap<PathBuf, Stamp> {
        let mut paths = self.named.clone();
        let is_usual = |path: &PathBuf| is_usual(path.strip_prefix(&self.dir).unwrap_or(path));
        paths.extend(xml_files(&self.dir, may_hold_reports).into_iter().filter(is_usual));
        paths.extend(self.globs.iter().flat_map(|glob| self.matching(glob)));
        let stamped = |path: PathBuf| {
            let file = path.symlink_metadata().ok().filter(|file| file.is_file())?;
            Some((path.canonicalize().ok()?, (file.ino(), file.len(), file.ctime(), file.ctime_nsec())))
        };
        paths.into_iter().filter_map(stamped).collect()
    }

    /// The search starts below the glob's plain folders, which may thus be ones that are otherwise left out.
    fn matching(&self, glob: &str) -> Vec<PathBuf> {
        let Some(wild) = glob.find(['*', '?', '[', '{']) else { return vec![self.dir.join(glob)] };
        let (plain, pattern) = glob.split_at(glob[..wild].rfind('/').map_or(0, |slash| slash + 1));
        let Ok(pattern) = GlobBuilder::new(pattern).literal_separator(true).build() else { return Vec::new() };
        let (root, pattern) = (self.dir.join(plain), pattern.compile_matcher());
        let mut files = xml_files(&root, |_, name| !matches!(name, "node_modules" | ".git"));
        files.retain(|file| file.strip_prefix(&root).is_ok_and(|file| pattern.is_match(file)));
        files
    }
}

/// Follows no links. `enter` gets the names of a folder's parent and of the folder.
fn xml_files(root: &Path, enter: fn(&str, &str) -> bool) -> Vec<PathBuf> {
    let (mut files, mut queue, mut seen) = (Vec::new(), VecDeque::from([(root.to_owned(), String::new(), 0)]), 0);
    while let Some((dir, parent, depth)) = queue.pop_front() {
        for entry in dir.read_dir().into_iter().flatten().flatten() {
            seen += 1;
            if seen > MAX_ENTRIES {
                return files;
            }
            let name = entry.file_name().to_string_lossy().into_owned();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                if depth < MAX_DEPTH && enter(&parent, &name) {
                    queue.push_back((entry.path(), name, depth + 1));
                }
            } else if name.ends_with(".xml") {
                files.push(entry.path());
            }
        }
    }
    files
}

fn may_hold_reports(parent: &str, name: &str) -> bool {
    match parent {
        "target" | "build" => REPORT_FOLDERS.contains(&name),
        _ => !name.starts_with('.') && !FOREIGN.contains(&name),
    }
}

fn is_usual(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_named_so =
        name.contains("junit") || ["test-", "report", "results", "xunit"].iter().any(|start| name.starts_with(start));
    is_named_so || path.iter().any(|part| REPORT_FOLDERS.iter().any(|folder| part == *folder))
}

fn read(path: &Path) -> Option<String> {
    // A process that is still running may have put a pipe there by now.
    let file =
        rustix::fs::open(path, OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty());
    let mut bytes = Vec::new();
    File::from(file.ok()?).take(MAX_REPORT_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(dir: &Path, paths: &[&str]) {
        for path in paths {
            std::fs::create_dir_all(dir.join(path).parent().unwrap()).unwrap();
            std::fs::write(dir.join(path), path).unwrap();
        }
    }

    #[test]
    fn reports_are_found_in_the_usual_places_and_where_the_command_or_a_glob_says() {
        let dir = tempfile::tempdir().unwrap();
        let reports = Reports::watch(dir.path(), "pytest --junitxml=./out/a.xml", &["target/own/**/*.xml".into()]);
        let found = [
            "api/target/surefire-reports/TEST-Cart.xml",
            "app/build/test-results/test/TEST-Cart.xml",
            "junit.xml",
            "out/a.xml",
            "target/nextest/ci/junit.xml",
            "target/own/deep/b.xml",
        ];
        write(dir.path(), &found);
        write(dir.path(), &["node_modules/a/junit.xml", "target/debug/junit.xml", "out/b.xml", "pom.xml"]);

        assert_eq!(reports.written().collect::<Vec<_>>(), found);
    }

    #[test]
    fn a_report_that_was_there_counts_only_when_it_is_written_again() {
        let dir = tempfile::tempdir().unwrap();
        write(dir.path(), &["junit.xml", "reports/old.xml"]);
        let reports = Reports::watch(dir.path(), "make test", &[]);
        std::fs::write(dir.path().join("junit.xml"), "new").unwrap();
        std::os::unix::fs::symlink("old.xml", dir.path().join("reports/link.xml")).unwrap();

        assert_eq!(reports.written().collect::<Vec<_>>(), ["new"]);
    }
}
