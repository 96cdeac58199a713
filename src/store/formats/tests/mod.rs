//! What each format stored opens whole, and no shape changes without a new format. See docs/formats.md.

mod changes;
mod conduct;
mod coverage;
mod invent;
mod kinds;
#[path = "../../../../crates/core/tests/machines/play/mod.rs"]
mod play;
mod reading;
mod record;
mod settings;
mod shape;
mod trace;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Once;

use agent_build_analysis::proof::Receipt;
use serde_json::Value;
use sha2::{Digest, Sha256};

use self::kinds::{KINDS, Sample};
use self::shape::Shapes;
use super::FORMAT;

/// A format that has this file is released.
const SUMS: &str = "SHA256SUMS";

fn dir_of(format: usize) -> PathBuf {
    static RECORDING: Once = Once::new();
    let dir = |format: usize| Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("fixtures/formats/{format}"));
    RECORDING.call_once(|| {
        if let Ok(asked) = std::env::var("WRITE_FORMAT") {
            assert_eq!(asked, FORMAT.to_string(), "today's code writes format {FORMAT}");
            assert!(!dir(FORMAT).join(SUMS).exists(), "format {FORMAT} is released, and is never recorded again");
            record::write(&dir(FORMAT));
        }
    });
    dir(format)
}

fn shapes_of(format: usize) -> Shapes {
    serde_json::from_str(&std::fs::read_to_string(dir_of(format).join("shape.json")).unwrap()).unwrap()
}

fn corpus(format: usize, kind: &str) -> Vec<Sample> {
    let lines = std::fs::read_to_string(dir_of(format).join(format!("corpus/{kind}.jsonl"))).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Where `new` lacks or has changed what `old` has. It may have more keys, and leave a null out.
fn losses(old: &Value, new: &Value, pointer: &str) -> Vec<String> {
    match (old, new) {
        (Value::Object(old), Value::Object(_)) => {
            old.iter().flat_map(|(key, old)| losses(old, &new[key], &format!("{pointer}/{key}"))).collect()
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            (0..old.len()).flat_map(|at| losses(&old[at], &new[at], &format!("{pointer}/{at}"))).collect()
        }
        _ if old == new => Vec::new(),
        _ => vec![format!("{pointer} was {old}, and is {new}")],
    }
}

#[test]
fn each_corpus_shows_every_variant_and_every_option_both_ways() {
    for format in 1..=FORMAT {
        let shapes = shapes_of(format);
        for kind in shapes.0.keys().filter(|path| !path.contains('.')) {
            let shown: BTreeSet<String> =
                corpus(format, kind).iter().flat_map(|it| shapes.cases(kind, &it.value)).collect();
            let mut missing = &shapes.all_cases(kind) - &shown;
            // Such a receipt is damaged.
            missing.remove("receipt.gate is unset");
            assert!(missing.is_empty(), "no `{kind}` of format {format} shows {missing:#?}");
        }
    }
}

#[test]
fn each_sample_opens_loses_nothing_and_goes_on_as_it_would_have() {
    let mut faults = Vec::new();
    for format in 1..=FORMAT {
        let shapes = shapes_of(format);
        for name in shapes.0.keys().filter(|path| !path.contains('.')) {
            let kind = KINDS.iter().find(|kind| kind.name == name).unwrap();
            for (line, old) in (1..).zip(corpus(format, name)) {
                let found = match kind.open_as(format, &old.value) {
                    Ok(new) => {
                        let mut found = losses(&kind.upgraded(format, old.value), &new.value, "value");
                        // A receipt's comment is read, and never written again.
                        if name != "receipt" {
                            found.extend(losses(&old.then, &new.then, "then"));
                        }
                        found
                    }
                    Err(problem) => vec![problem],
                };
                faults.extend(found.iter().map(|fault| format!("{format}/corpus/{name}.jsonl:{line}: {fault}")));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn each_receipt_is_found_in_the_body_of_its_pull_request() {
    for sample in (1..=FORMAT).flat_map(|format| corpus(format, "receipt")) {
        let found = Receipt::find(&format!("Closes #1\n\n{}\n", sample.then["comment"].as_str().unwrap()));
        assert_eq!(found, Ok(Some(serde_json::from_value(sample.value).unwrap())));
    }
}

#[test]
fn the_shape_of_what_is_stored_is_that_of_its_format() {
    let differences = shapes_of(FORMAT).differences(&kinds::todays_shapes());
    let remedy = if dir_of(FORMAT).join(SUMS).exists() { "start the next format" } else { "record it again" };
    assert!(
        differences.is_empty(),
        "What is stored differs from format {FORMAT}: {remedy}, as docs/formats.md says.\n{}",
        differences.join("\n")
    );
}

#[test]
fn released_formats_are_as_they_were() {
    for format in 1..=FORMAT {
        let Ok(sums) = std::fs::read_to_string(dir_of(format).join(SUMS)) else {
            assert_eq!(format, FORMAT, "only the newest format may be unreleased");
            continue;
        };
        assert!(sums.contains("shape.json"));
        for (sum, file) in sums.lines().map(|line| line.split_once("  ").unwrap()) {
            let content = std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(file)).unwrap();
            assert_eq!(hex::encode(Sha256::digest(content)), sum, "{file} is released, and has changed");
        }
    }
}
