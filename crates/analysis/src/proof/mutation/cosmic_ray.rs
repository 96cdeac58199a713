//! cosmic-ray, for Python.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::json;

use super::job::{Project, Tool, ToolJob, json_lines, list};
use super::source::{Source, folders};
use super::tally::{MutantResult, Tally, replacement};
use super::test_commands;
use super::test_commands::TestCommand;
use crate::gate::results::Runner;

const RUNNERS: [Runner; 2] = [Runner::Pytest, Runner::Unittest];
const SCRIPT: &str = concat!(include_str!("scripts/locate.sh"), include_str!("scripts/cosmic_ray.sh"));
const COLLECT: &str = concat!(include_str!("scripts/locate.sh"), include_str!("scripts/cosmic_ray_dump.sh"));

/// Unasked, it swaps each operator for every other. That costs a test run each, and many mean the same as the
/// original, as `is` does for `==`. These swaps are the negations, the boundaries and one neighbour.
const SWAPS: &str = "Eq_NotEq|NotEq_Eq|Is_IsNot|IsNot_Is|Lt_LtE|Lt_GtE|LtE_Lt|LtE_Gt|Gt_GtE|Gt_LtE|GtE_Gt|GtE_Lt|\
                     Add_Sub|Sub_Add|Mul_Div|Div_Mul|FloorDiv_Mul|Mod_Mul|Pow_Mul|\
                     LShift_RShift|RShift_LShift|BitAnd_BitOr|BitOr_BitAnd|BitXor_BitAnd";

/// Files with the same answer have the same tests.
pub fn project(path: &str, project: &Project) -> String {
    let folders = test_commands::for_file(project.gate, &RUNNERS, path).into_iter().map(|test| test.folder());
    folders.filter(|folder| path.starts_with(folder)).max().unwrap_or_default()
}

/// It works in place, from the root, so that an editable install sees each mutant.
pub fn job(sources: Vec<Source>, project: &Project) -> ToolJob {
    let tests: Vec<TestCommand> =
        test_commands::for_file(project.gate, &RUNNERS, sources.first().map_or("", |source| &source.path));
    let paths: Vec<String> = sources.iter().map(|source| source.path.clone()).collect();
    let ranges = |source: &Source| {
        let ranges = source.lines.iter().map(|range| format!("{}-{}", range.start(), range.end()));
        (source.path.clone(), json!(ranges.collect::<Vec<_>>()))
    };
    let settings = json!({"cosmic-ray": {
        "module-path": paths,
        "test-command": r#"bash -c 'bash "$MUTATION_DIR/test.sh" > /dev/null 2>&1'"#,
        "distributor": {"name": "local"},
    }});
    let filters = json!({"cosmic-ray": {"filters": {
        "line-filter": {"lines": sources.iter().map(ranges).collect::<serde_json::Map<_, _>>()},
        "operators-filter": {"exclude-operators": [format!("core/Replace(Binary|Comparison)Operator_(?!({SWAPS})$)")]},
    }}});
    let around: BTreeSet<&str> = paths.iter().flat_map(|path| folders(path)).collect();
    let places = around.iter().rev().flat_map(|folder| [".venv", "venv"].map(|name| format!("{folder}{name}/bin")));
    let files = vec![
        ("settings.toml", toml::to_string(&settings).unwrap_or_default()),
        ("filters.toml", toml::to_string(&filters).unwrap_or_default()),
        ("caches", list(around.iter().map(|folder| format!("{folder}__pycache__")))),
        ("places", list(places)),
        ("test.sh", test_commands::script(&tests)),
    ];
    ToolJob { tool: Tool::CosmicRay, sources, dir: String::new(), files, script: SCRIPT, collect: COLLECT }
}

/// A line of `cosmic-ray dump`, or the one that our script prints when that is complete.
#[derive(Deserialize)]
#[serde(untagged)]
enum Line {
    Mutant(Item, Option<Outcome>),
    End(bool),
}

#[derive(Deserialize)]
struct Item {
    mutations: (Mutation,),
}

#[derive(Deserialize)]
struct Mutation {
    module_path: String,
    start_pos: (u32, u32),
    end_pos: (u32, u32),
}

#[derive(Deserialize)]
struct Outcome {
    test_outcome: Option<String>,
    diff: Option<String>,
}

pub fn read(job: &ToolJob, report: &str) -> Result<Tally, String> {
    let lines: Vec<Line> = json_lines(report)?;
    if !matches!(lines.last(), Some(Line::End(true))) {
        return Err("it left no results".into());
    }
    let mut tally = Tally { untried: Some(0), ..Tally::default() };
    for line in lines {
        let Line::Mutant(Item { mutations: (mutation,) }, outcome) = line else { continue };
        let fate = match outcome.as_ref().map(|outcome| outcome.test_outcome.as_deref()) {
            None => MutantResult::Untried,
            Some(Some("killed")) => MutantResult::Caught,
            Some(Some("survived")) => MutantResult::Survived,
            Some(_) => MutantResult::Void,
        };
        let Some(source) = job.source(&mutation.module_path) else { continue };
        let change = || describe(&outcome.and_then(|outcome| outcome.diff).unwrap_or_default());
        tally.add(source, &(mutation.start_pos.0..=mutation.end_pos.0), fate, change);
    }
    Ok(tally)
}

fn describe(diff: &str) -> String {
    let side = |sign: char| {
        let body = diff.lines().skip_while(|line| !line.starts_with("@@"));
        body.filter_map(|line| line.strip_prefix(sign)).map(str::trim).collect::<Vec<_>>().join(" ")
    };
    replacement(&side('-'), &side('+'))
}
