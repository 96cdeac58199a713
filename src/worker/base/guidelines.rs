//! Reads a base's guidelines, and follows their imports.

use std::collections::BTreeSet;

use agent_build_analysis::brief::guidelines::IMPORT_HOPS;
use agent_build_analysis::brief::{Guideline, guidelines};
use agent_build_core::TreeId;
use anyhow::Result;

use crate::git::Mirror;

/// At each hop. Most words after an `@` are no files, and cost only a look-up.
const MAX_SOURCES: usize = 2000;
const MAX_READ_BYTES: u64 = 16 * 1024 * 1024;

pub async fn read_guidelines(mirror: &Mirror, tree: &TreeId, paths: &BTreeSet<String>) -> Result<Vec<Guideline>> {
    let (mut found, mut seen, mut room) = (Vec::new(), BTreeSet::new(), MAX_READ_BYTES);
    let mut sources = guidelines::sources(paths);
    for _ in 0..=IMPORT_HOPS {
        sources.retain(|source| seen.insert(source.clone()));
        sources.truncate(MAX_SOURCES);
        if sources.is_empty() {
            break;
        }
        let names: Vec<String> = sources.iter().map(|source| format!("{tree}:{}", source.path)).collect();
        let (mut fitting, mut fitting_names) = (Vec::new(), Vec::new());
        for ((source, size), name) in sources.drain(..).zip(mirror.sizes(&names).await?).zip(names) {
            if size <= room {
                room -= size;
                fitting.push(source);
                fitting_names.push(name);
            } else {
                found.push(source.only_named());
            }
        }
        for (source, bytes) in fitting.iter().zip(mirror.blobs(&fitting_names).await?) {
            if let Some((guideline, imports)) = bytes.and_then(|bytes| source.read(&bytes)) {
                found.push(guideline);
                sources.extend(imports);
            }
        }
    }
    Ok(guidelines::fit(found))
}
