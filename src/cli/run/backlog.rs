//! With no SPEC, the pm picks from a checklist.

use std::path::{Path, PathBuf};

use agent_build_analysis::brief::{BacklogItem, Origin, Request, digest};
use agent_build_analysis::spec;
use agent_build_core::Pick;
use agent_build_core::money::StageTotal;
use agent_build_report as report;
use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::runner::Runner;
use crate::cli::foreground::Driven;
use crate::cli::input;

const USUAL_FILES: [&str; 3] = ["TODO.md", "BACKLOG.md", "ROADMAP.md"];
const MAX_ITEMS: usize = 50;

const ADVICE: &str = "Give a SPEC or --text, or name a checklist of `- [ ]` items with --backlog FILE";

pub enum Picking {
    Picked(PickedItem),
    Stopped(Box<Driven>),
}

#[derive(Serialize)]
pub struct PickedItem {
    title: String,
    reason: String,
    #[serde(skip)]
    text: String,
    /// What picking cost.
    #[serde(skip)]
    pub totals: Vec<StageTotal>,
}

impl PickedItem {
    pub fn request(&self, runner: &Runner<'_>) -> Request {
        let request = Request::new(Origin::Local(runner.checkout.clone()), &self.title, &self.text, Vec::new());
        Request { options: runner.options, ..request }
    }
}

pub async fn pick(runner: &Runner<'_>, named: Option<&Path>) -> Result<Picking> {
    let (checkout, redactor) = (runner.checkout, &runner.services.secrets.redactor);
    let file = match named {
        Some(file) => file.to_owned(),
        None => usual_file(&checkout.dir)?,
    };
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let mut items = unticked_items(&redactor.redact(&input::read(&file)?));
    ensure!(!items.is_empty(), "{name} has no unticked item. {ADVICE}");
    if items.len() > MAX_ITEMS {
        runner.say(&format!("Only the first {MAX_ITEMS} of the {} unticked items are considered.", items.len()));
        items.truncate(MAX_ITEMS);
    }
    let wish = format!("The backlog is the unticked items of {name}.");
    let request = Request::to_choose(Origin::Local(checkout.clone()), &wish, items);
    // Without the items, so that a pick outlasts edits to the rest of the list.
    let subject = digest(&(checkout, &name));
    loop {
        if let Some(pick) = standing_pick(runner, &request, &subject).await? {
            runner.say(&report::terminal::picked(&name, &pick.title, &pick.reason));
            return Ok(Picking::Picked(pick));
        }
        let driven = runner.drive(&request, &subject).await?;
        if driven.is_interrupted || driven.view.build.pick().is_none() {
            return Ok(Picking::Stopped(driven.into()));
        }
    }
}

fn usual_file(dir: &Path) -> Result<PathBuf> {
    let entries = std::fs::read_dir(dir).with_context(|| format!("cannot read {}", dir.display()))?;
    let rank = |file: &Path| {
        USUAL_FILES.iter().position(|usual| file.file_name().is_some_and(|name| name.eq_ignore_ascii_case(usual)))
    };
    let files = entries.flatten().map(|entry| entry.path()).filter(|path| path.is_file());
    let first = files.filter_map(|file| Some((rank(&file)?, file))).min();
    first
        .map(|(_, file)| file)
        .with_context(|| format!("the checkout has no TODO.md, BACKLOG.md or ROADMAP.md. {ADVICE}"))
}

fn unticked_items(markdown: &str) -> Vec<BacklogItem> {
    let checklist = spec::checklist(markdown);
    let texts = spec::unticked(&checklist).into_iter().map(|item| item.text.clone());
    let titled = texts.filter_map(|body| Some((spec::title(&body)?, body)));
    (1..).zip(titled).map(|(number, (title, body))| BacklogItem { number, title, body }).collect()
}

/// The last pick stands until its build has ended, as long as its item is still on offer.
async fn standing_pick(runner: &Runner<'_>, offer: &Request, subject: &str) -> Result<Option<PickedItem>> {
    let (store, repository) = (&runner.services.store, offer.origin.key());
    let Some(picking) = store.lookup().latest_build(&repository, subject).await?.filter(|known| known.is_settled)
    else {
        return Ok(None);
    };
    let Some(Pick { item, reason }) = picking.build.pick() else { return Ok(None) };
    let chosen = picking.request.backlog.iter().find(|offered| offered.number == *item);
    let Some(BacklogItem { title, body, .. }) =
        chosen.filter(|chosen| offer.backlog.iter().any(|now| now.body == chosen.body))
    else {
        return Ok(None);
    };
    let mut totals = store.ledger().stage_totals(picking.id).await?;
    totals.iter_mut().for_each(|total| total.stage = "pick".into());
    let pick = PickedItem { title: title.clone(), reason: reason.clone(), text: body.clone(), totals };
    let built = store.lookup().latest_build(&repository, &digest(&pick.request(runner))).await?;
    Ok(built.is_none_or(|built| !built.is_settled || built.id.0 < picking.id.0).then_some(pick))
}
