//! A plan that people gave, with the documents beside it.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use agent_build_core::Criterion;
use agent_build_core::outline::Outline;
use serde::{Deserialize, Serialize};

use super::Guideline;
use crate::spec;
use crate::spec::plan;
use crate::spec::plan::Format;

const TASKS: &str = "tasks.json";
const SPEC: &str = "spec.md";
const PLAN: &str = "plan.md";
const DOCUMENTS: [&str; 3] = [SPEC, PLAN, "guidelines.md"];
const MAX_DOCUMENT_BYTES: usize = 24 * 1024;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PlanDocument {
    pub source: PlanSource,
    pub outline: Outline,
    pub documents: Vec<Guideline>,
    /// The criteria of `spec.md`, or of a checklist.
    pub criteria: Vec<Criterion>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PlanSource {
    File(PlanFile),
    /// A task's id is its issue's number after a `#`.
    SubIssues,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PlanFile {
    /// From the repository's root, if it is in the repository.
    pub path: String,
    /// As it was saved. Empty when the planner is to write the tasks.
    pub text: String,
    pub is_in_repository: bool,
}

/// What a plan's path stands for.
struct Place<'a> {
    /// Empty, or with its closing slash.
    folder: String,
    tasks: Option<String>,
    checklist: Option<&'a str>,
}

struct Files<'a>(&'a BTreeMap<String, Vec<u8>>);

impl PlanDocument {
    /// The files to try to read for the plan at `path`: a JSON file, a Markdown file or a folder.
    pub fn wanted(path: &str) -> Vec<String> {
        let place = Place::of(path);
        place.tasks.iter().cloned().chain(place.documents()).collect()
    }

    /// `files` has those of `wanted` that exist.
    pub fn read(path: &str, files: &BTreeMap<String, Vec<u8>>, is_in_repository: bool) -> Result<Self, String> {
        let (place, files) = (Place::of(path), Files(files));
        let (mut documents, mut criteria, mut has_prose_plan) = (Vec::new(), Vec::new(), false);
        for file in place.documents() {
            let Some(text) = files.text(&file)? else { continue };
            if place.tasks.is_some() && name(&file) == SPEC {
                criteria = spec::criteria(text);
            }
            if let Some(document) = document(file, text) {
                has_prose_plan |= name(&document.file).eq_ignore_ascii_case(PLAN);
                documents.push(document);
            }
        }
        let finish = |path: &str, text: &str, outline, criteria| {
            let source = PlanSource::File(PlanFile { path: path.into(), text: text.into(), is_in_repository });
            Ok(Self { source, outline, documents, criteria })
        };
        let faulty = |file: &str, fault: String| format!("The plan `{file}` cannot be used. {fault}");

        if let Some(file) = &place.tasks
            && let Some(text) = files.text(file)?
            && !(has_prose_plan && text.trim().is_empty())
        {
            let outline = plan::from_json(text).map_err(|fault| faulty(file, fault))?;
            if outline.tasks.is_empty() && !has_prose_plan {
                return Err(faulty(file, format!("It has no tasks. Add some, or a `{PLAN}` to write them from.")));
            }
            return finish(file, text, outline, criteria);
        }
        if let Some(file) = place.checklist
            && let Some(text) = files.text(file)?
        {
            let (outline, own_criteria) = plan::from_markdown(text).map_err(|fault| faulty(file, fault))?;
            if !outline.tasks.is_empty() {
                return finish(file, text, outline, if criteria.is_empty() { own_criteria } else { criteria });
            }
            if place.tasks.is_none() || !has_prose_plan {
                let fault = "It has no tasks. Write each as `- [ ] What to do`, outside code blocks and quotes.";
                return Err(faulty(file, fault.into()));
            }
        }
        match &place.tasks {
            Some(file) if has_prose_plan && name(file) == TASKS => finish(file, "", Outline::default(), criteria),
            _ if Format::of(path).is_some() => Err(format!("The plan `{path}` does not exist.")),
            _ => Err(format!(
                "There is no plan at `{path}`. Name a `.json` or `.md` file, or a folder with a `{TASKS}` or a `{PLAN}`."
            )),
        }
    }

    pub fn title(&self) -> Option<String> {
        // A bare checklist starts with its first task, which does not name the whole.
        let is_a_task = |title: &String| self.outline.tasks.first().is_some_and(|task| task.title == *title);
        let title = |document: &Guideline| spec::title(&document.text).filter(|title| !is_a_task(title));
        let of_spec = self.documents.iter().find(|document| name(&document.file) == SPEC).and_then(title);
        of_spec.or_else(|| self.outline.feature.clone()).or_else(|| {
            self.documents.iter().find(|document| !name(&document.file).starts_with("guidelines.")).and_then(title)
        })
    }

    /// Its file, and the `check` there that adds to the gate.
    pub fn check(&self) -> Option<(&str, &str)> {
        Some((&self.file()?.path, self.outline.check.as_deref()?))
    }

    pub fn file(&self) -> Option<&PlanFile> {
        match &self.source {
            PlanSource::File(file) => Some(file),
            PlanSource::SubIssues => None,
        }
    }
}

impl<'a> Place<'a> {
    fn of(path: &'a str) -> Self {
        let format = Format::of(path);
        let folder = match format {
            Some(_) => path.strip_suffix(name(path)).unwrap_or_default().into(),
            None if matches!(path, "" | "." | "./") => String::new(),
            None => format!("{}/", path.trim_end_matches('/')),
        };
        let tasks = match format {
            Some(Format::Json) => Some(path.into()),
            Some(Format::Markdown) if !name(path).eq_ignore_ascii_case(PLAN) => None,
            _ => Some(format!("{folder}{TASKS}")),
        };
        Self { folder, tasks, checklist: (format == Some(Format::Markdown)).then_some(path) }
    }

    fn documents(&self) -> Vec<String> {
        let beside = |file| match self.checklist {
            Some(named) if file == PLAN => named.into(),
            _ => format!("{}{file}", self.folder),
        };
        match self.tasks {
            Some(_) => DOCUMENTS.map(beside).into(),
            None => self.checklist.into_iter().map(String::from).collect(),
        }
    }
}

impl<'a> Files<'a> {
    fn text(&self, path: &str) -> Result<Option<&'a str>, String> {
        let Some(bytes) = self.0.get(path) else { return Ok(None) };
        if bytes.len() > plan::MAX_BYTES {
            return Err(format!("`{path}` is larger than {} MiB. Split it.", plan::MAX_BYTES >> 20));
        }
        // UTF-16 without a byte order mark is valid UTF-8, full of NULs.
        let text = std::str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        text.map(Some).ok_or_else(|| format!("`{path}` is not UTF-8 text. Save it as UTF-8."))
    }
}

fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn document(file: String, text: &str) -> Option<Guideline> {
    let mut text = spec::visible(text);
    if text.len() > MAX_DOCUMENT_BYTES {
        text.truncate(text.floor_char_boundary(MAX_DOCUMENT_BYTES));
        text += &format!("\n\n[Cut at {} KiB. The rest is in `{file}`.]\n", MAX_DOCUMENT_BYTES >> 10);
    }
    (!text.trim().is_empty()).then_some(Guideline { file, text, scope: None })
}
