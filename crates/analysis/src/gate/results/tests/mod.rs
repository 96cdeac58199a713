mod commands;
mod limits;
mod names;
mod output;

use std::path::{Path, PathBuf};

use super::*;

fn recordings() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/runner-output")
}

fn recording_names() -> Vec<String> {
    let names = recordings().read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<String> = names.filter(|name| name != "README.md").collect();
    names.sort();
    names
}

fn recording(name: &str) -> String {
    std::fs::read_to_string(recordings().join(name)).unwrap()
}

fn read_with(output: &str, reports: &[&str]) -> Results {
    let mut reader = Reader::default();
    reader.push(output.as_bytes());
    reader.finish("make test", "/repo", false, reports.iter().map(|xml| xml.to_string()))
}

fn read(output: &str) -> Results {
    read_with(output, &[])
}

fn recorded(name: &str) -> Results {
    if name.ends_with(".xml") { read_with("", &[&recording(name)]) } else { read(&recording(name)) }
}

fn counts(results: &Results) -> [u32; 3] {
    [results.passed, results.failed, results.skipped]
}
