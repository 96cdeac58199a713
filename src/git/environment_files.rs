//! Reads the files from which a tree's environment is worked out.

use agent_build_analysis::environment::{Files, wanted};
use agent_build_core::TreeId;
use anyhow::Result;

use super::Mirror;

/// A larger one counts as empty.
const MAX_FILE_BYTES: u64 = 1024 * 1024;
const MAX_TOTAL_BYTES: u64 = 32 * 1024 * 1024;

pub async fn environment_files(mirror: &Mirror, tree: &TreeId) -> Result<Files> {
    let paths = mirror.paths(tree).await?;
    let wanted = wanted(&paths);
    let sizes = mirror.sizes(&wanted.iter().map(|path| format!("{tree}:{path}")).collect::<Vec<_>>()).await?;
    let mut room = MAX_TOTAL_BYTES;
    let mut fits = |size: u64| size <= MAX_FILE_BYTES && room.checked_sub(size).inspect(|left| room = *left).is_some();
    let fitting: Vec<&str> =
        wanted.into_iter().zip(sizes).filter(|(_, size)| fits(*size)).map(|(path, _)| path).collect();
    let files = mirror.files(tree, &fitting).await?;
    let texts = files.into_iter().map(|(path, bytes)| (path, String::from_utf8_lossy(&bytes).into())).collect();
    Ok(Files { paths, texts })
}
