use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

const MAX_BYTES: usize = 1 << 20;

/// A Markdown file, or standard input for `-`.
pub fn read(path: &Path) -> Result<String> {
    String::from_utf8(bytes(path, MAX_BYTES)?).with_context(|| format!("{} must be saved as UTF-8", path.display()))
}

pub fn bytes(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let name = path.display();
    let source: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(std::io::stdin()),
        _ => Box::new(File::open(path).with_context(|| format!("cannot read {name}"))?),
    };
    let mut bytes = Vec::new();
    source.take(limit as u64 + 1).read_to_end(&mut bytes).with_context(|| format!("cannot read {name}"))?;
    ensure!(bytes.len() <= limit, "{name} is larger than {} MiB", limit >> 20);
    Ok(bytes)
}
