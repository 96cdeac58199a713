//! Stryker, for JavaScript and TypeScript.

use serde::Deserialize;
use serde_json::json;

use super::job::{Project, Tool, ToolJob, json_lines, list};
use super::schema::Mutant;
use super::source::{Source, folders};
use super::tally::Tally;
use super::test_commands;
use crate::gate::results::Runner;

pub const MANIFEST: &str = "package.json";
const RUNNERS: [Runner; 5] = [Runner::Node, Runner::Tap, Runner::Jest, Runner::Vitest, Runner::Mocha];
const SCRIPT: &str = concat!(include_str!("scripts/locate.sh"), include_str!("scripts/stryker.sh"));

/// In the order that Stryker looks for them.
pub fn settings_names() -> Vec<String> {
    let stems = ["stryker.conf", "stryker.config", ".stryker.conf", ".stryker.config"];
    stems.iter().flat_map(|stem| ["json", "js", "mjs", "cjs"].map(|extension| format!("{stem}.{extension}"))).collect()
}

fn settings<'a>(dir: &str, project: &'a Project) -> Option<(String, &'a Vec<u8>)> {
    settings_names().into_iter().find_map(|name| project.settings.get(&format!("{dir}{name}")).map(|text| (name, text)))
}

/// The folder to run Stryker in for this file.
pub fn package<'a>(path: &'a str, project: &Project) -> &'a str {
    let configured = folders(path).find(|dir| settings(dir, project).is_some());
    let package = || folders(path).find(|dir| project.manifests.contains_key(&format!("{dir}{MANIFEST}")));
    configured.or_else(package).unwrap_or_default()
}

pub fn job(dir: String, sources: Vec<Source>, project: &Project) -> ToolJob {
    let tests = test_commands::for_file(project.gate, &RUNNERS, &dir);
    // A plug-in finds the tests by itself, so it stands in only for a single command in this very folder.
    let plugin = match tests.as_slice() {
        [only] if only.folder() == dir => match only.runner {
            Some(Runner::Vitest) => Some("vitest"),
            Some(Runner::Jest) => Some("jest"),
            Some(Runner::Mocha) => Some("mocha"),
            _ => None,
        },
        _ => None,
    };
    let mutate: Vec<String> = sources.iter().flat_map(|source| patterns(source, &dir)).collect();
    let own = settings(&dir, project).map(|(name, text)| json!({"name": name, "text": String::from_utf8_lossy(text)}));
    let files = vec![
        ("job.json", json!({"mutate": mutate, "own": own}).to_string()),
        ("plugin", if own.is_none() { plugin.unwrap_or_default().into() } else { String::new() }),
        ("places", list(folders(&dir).map(|folder| format!("{folder}node_modules/.bin")))),
        ("test.sh", test_commands::script(&tests)),
        ("settings.mjs", include_str!("scripts/stryker_settings.mjs").into()),
        ("reporter.mjs", include_str!("scripts/stryker_reporter.mjs").into()),
    ];
    ToolJob { tool: Tool::Stryker, sources, dir, files, script: SCRIPT, collect: r#"cat "$MUTATION_DIR/report""# }
}

/// Stryker reads a path as a glob, and allows no range beside a wildcard.
fn patterns(source: &Source, dir: &str) -> Vec<String> {
    let escape = |c: char| if "[*?(".contains(c) { format!("[{c}]") } else { c.into() };
    let pattern: String = source.path_from(dir).chars().map(escape).collect();
    // These cannot be escaped, so the whole file is mutated, and the report is narrowed instead.
    if pattern.contains(['{', '\\']) || pattern.starts_with(['!', '#']) {
        return vec![pattern.replace(['{', '\\', '!', '#'], "?")];
    }
    source.ranges(&pattern)
}

/// A line of our reporter's.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Event {
    Planned(u32),
    Tested { file: String, mutant: Mutant },
}

pub fn read(job: &ToolJob, report: &str) -> Result<Tally, String> {
    let (mut tally, mut planned, mut tested) = (Tally::default(), None, 0);
    for event in json_lines(report)? {
        match event {
            Event::Planned(count) => planned = Some(count),
            Event::Tested { file, mutant } => {
                tested += 1;
                job.source(&file).into_iter().for_each(|source| mutant.count(source, &mut tally));
            }
        }
    }
    tally.untried = Some(planned.ok_or("it tried no mutant")?.saturating_sub(tested));
    job.sources.iter().for_each(|source| tally.add_exemptions(source, "Stryker disable"));
    Ok(tally)
}
