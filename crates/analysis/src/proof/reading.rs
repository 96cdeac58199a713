//! All that is asked of source text with a parser. A question goes into a sandbox, and its answer comes back as JSON.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::mutation::{Changed, Written};
use super::old_tests::Namesakes;
use super::reshaping::Reshaping;
use super::sources::code::excerpt;
use super::sources::file::File;
use super::sources::outline::SourceOutline;
use super::sources::paths::Language;
use super::sources::role::Role;
use super::sources::{FileChange, Test, is_test_file, may_have_inline_tests};
use super::weakened::{GateCommands, Weakening};
use super::{grammars, sources, untested, weakened};

#[derive(Serialize, Deserialize)]
pub enum Question {
    /// Answered by a [`ChangeReading`].
    Change { files: Vec<FileChange>, gate: GateDefinition },
    /// Answered by [`InlineTests`] under the path of each file.
    InlineTests(Vec<FileChange>),
    /// Answered by the paths of those that do not keep all their tests.
    AlteredTests(Vec<FileChange>),
    /// Answered by [`Changed`].
    Mutants(Vec<Written>),
    /// Texts under their paths. Answered in the same form, by texts that fail when they are used.
    Gutted(BTreeMap<String, String>),
}

/// What the gate and the journey run, as the base defines it.
#[derive(Serialize, Deserialize)]
pub struct GateDefinition {
    /// Each after its folder.
    pub commands: Vec<(Option<String>, String)>,
    pub base_files: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
pub struct ChangeReading {
    /// The tests that are new or changed, each after its path.
    pub tests: Vec<(String, Test)>,
    /// Under each changed file's path, its tests on the base by name. The names are as findings give them.
    pub old_tests: BTreeMap<String, BTreeMap<String, Namesakes>>,
    pub reshaping: Option<Reshaping>,
    pub weakenings: Vec<Weakening>,
    /// The files that do not parse, each with the line from which that is so.
    pub unread: Vec<(String, u32)>,
    /// For each file that alters what the gate runs, its text with that put back. `None` is no file.
    pub base_definition: BTreeMap<String, Option<String>>,
    /// Whether it adds a way to ignore an exit code to what the gate runs.
    pub swallows_failures: bool,
}

/// Rust's tests that share a file with other code.
#[derive(Serialize, Deserialize)]
pub struct InlineTests {
    pub has_any: bool,
    /// The old code with the new tests, if those have changed.
    pub crossed: Option<String>,
}

impl Question {
    pub fn answer(self) -> Value {
        match self {
            Self::Change { files, gate } => json!(ChangeReading::new(&files, &gate)),
            Self::InlineTests(files) => files.iter().map(|file| (&file.path, json!(InlineTests::new(file)))).collect(),
            Self::AlteredTests(files) => {
                files.into_iter().filter(|file| !sources::keeps_tests(file)).map(|file| file.path).collect()
            }
            Self::Mutants(files) => json!(Changed::new(files)),
            Self::Gutted(files) => {
                let gut = |(path, text): (&String, &String)| {
                    let gutted = grammars::gutted(path, text, &sources::test_lines(path, text));
                    (path.clone(), gutted.unwrap_or_else(|| untested::broken(path, text)))
                };
                files.iter().map(gut).collect()
            }
        }
    }
}

impl ChangeReading {
    /// The text that restores the base's definition in `file`, where that is made of both the base's and the change's.
    pub fn spliced(&self, file: &FileChange) -> Option<&String> {
        self.base_definition.get(&file.path)?.as_ref().filter(|text| Some(*text) != file.before.as_ref())
    }

    fn new(files: &[FileChange], GateDefinition { commands, base_files }: &GateDefinition) -> Self {
        let gate = GateCommands { commands, base_files };
        let restored = |file: &FileChange| Some((file.path.clone(), weakened::with_base_definition(file, &gate)?));
        let read = File::read_all(files);
        let old = read.iter().filter_map(|file| file.old.as_ref());
        Self {
            tests: sources::changed_tests(&read),
            old_tests: old.map(|old| (old.path.to_owned(), test_names(old))).collect(),
            reshaping: Reshaping::of(&read),
            weakenings: weakened::find(&read, &gate),
            unread: read.iter().filter_map(unread).collect(),
            base_definition: files.iter().filter_map(restored).collect(),
            swallows_failures: weakened::swallows_failures(files, &gate),
        }
    }
}

fn test_names(file: &SourceOutline) -> BTreeMap<String, Namesakes> {
    let mut by_name = BTreeMap::<_, Namesakes>::new();
    for case in &file.cases {
        let namesakes = by_name.entry(excerpt(&case.name)).or_default();
        namesakes.count += 1;
        namesakes.assert_types |= file.code.holds(&[Role::TypeAssertion], case.body.clone());
    }
    by_name
}

/// Of other code than tests, only a new error is told. A grammar may lag behind its language.
/// C is never told: its macros make sound code look broken, and its tokens are read all the same.
fn unread(File { change, old, new }: &File) -> Option<(String, u32)> {
    if !change.is_real() || Language::of(&change.path) == Some(Language::C) {
        return None;
    }
    let may_hold_tests = is_test_file(&change.path) || may_have_inline_tests(&change.path);
    let is_told = may_hold_tests || old.as_ref().is_none_or(|old| old.code.first_error.is_none());
    is_told.then_some((change.path.clone(), new.as_ref()?.code.first_error?))
}

impl InlineTests {
    fn new(file: &FileChange) -> Self {
        let has_any = file.after.as_ref().is_some_and(|text| !sources::test_lines(&file.path, text).is_empty());
        Self { has_any, crossed: sources::with_new_tests(file) }
    }
}
