//! A plan on the person's disk.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use agent_build_analysis::brief::plan_document::{PlanDocument, PlanSource};
use agent_build_analysis::brief::{Checkout, Origin, Request};
use agent_build_analysis::spec::plan::MAX_BYTES;
use agent_build_report as report;
use anyhow::{Context, Result, anyhow};

use crate::cli::input;
use crate::git;

const USUAL_NAMES: [&str; 2] = ["tasks.json", "plan.md"];

pub struct GivenPlan {
    pub plan_document: PlanDocument,
    path: String,
    /// The name of the plan's folder, or of its file without the extension.
    name: String,
}

/// Whether SPEC is a plan. A Markdown file is one only as `--plan`.
pub fn is_one(spec: &Path) -> bool {
    spec != Path::new("-")
        && (spec.is_dir() || spec.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")))
}

pub async fn read(checkout: &Checkout, given: &Path) -> Result<GivenPlan> {
    let whole = given.canonicalize().with_context(|| format!("cannot read {}", given.display()))?;
    let folder = if whole.is_dir() { &whole } else { whole.parent().unwrap_or(&whole) };
    let is_inside = whole.starts_with(&checkout.dir);
    // Reports show the path, and the rest of it is nobody else's business.
    let root = if is_inside { &checkout.dir } else { folder.parent().unwrap_or(folder) };
    let path = whole.strip_prefix(root)?.to_str().context("the plan's path must be UTF-8")?;

    let mut files = BTreeMap::new();
    for wanted in PlanDocument::wanted(path) {
        let place = root.join(&wanted);
        if !place.metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
            files.insert(wanted, input::bytes(&place, MAX_BYTES)?);
        }
    }
    let mut plan_document =
        PlanDocument::read(path, &files, false).map_err(|cause| anyhow!(report::terminal::line(&cause)))?;
    let path = source(&plan_document).unwrap_or(path).to_owned();
    if let PlanSource::File(file) = &mut plan_document.source {
        file.is_in_repository = is_inside && git::local::has_path(checkout, &path).await;
    }
    let is_usual = USUAL_NAMES.iter().any(|usual| Path::new(&path).ends_with(usual));
    let name = if is_usual { folder.file_name() } else { whole.file_stem() };
    Ok(GivenPlan { plan_document, path, name: name.unwrap_or_default().to_string_lossy().into() })
}

/// The file that has the tasks, or else the `plan.md` that they are to be written from.
fn source(plan_document: &PlanDocument) -> Option<&str> {
    let is_prose = |file: &&str| file.rsplit('/').next().is_some_and(|name| name.eq_ignore_ascii_case("plan.md"));
    let prose = || plan_document.documents.iter().map(|document| document.file.as_str()).find(is_prose);
    plan_document.file().filter(|file| !file.text.is_empty()).map(|file| file.path.as_str()).or_else(prose)
}

impl GivenPlan {
    /// For a plan that comes alone.
    pub fn objective(&self, checkout: &Checkout) -> Request {
        let title = self.plan_document.title().unwrap_or_else(|| self.name.clone());
        let body = format!("Carry out the plan in `{}`.", self.path);
        Request::new(Origin::Local(checkout.clone()), &title, &body, Vec::new())
    }
}
