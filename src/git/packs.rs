//! Objects as bytes, so that a build can move to another machine.

use agent_build_core::{CommitId, TreeId};
use anyhow::Result;

use super::Mirror;

impl Mirror {
    /// What the tree or commit `id` adds to the base.
    pub async fn pack(&self, id: &str, base: (&CommitId, &TreeId)) -> Result<Vec<u8>> {
        let revisions = format!("{id}\n^{}\n^{}\n", base.0, base.1);
        Ok(self.git(&["pack-objects", "--quiet", "--revs", "--stdout"]).input(revisions).bytes().await?)
    }

    pub async fn unpack(&self, pack: &[u8]) -> Result<()> {
        self.git(&["index-pack", "--strict", "--stdin"]).input(pack).bytes().await?;
        Ok(())
    }

    pub async fn has(&self, id: &str) -> bool {
        self.git(&["cat-file", "-e", id]).bytes().await.is_ok()
    }

    /// Joins small packs, and drops what nothing has referred to for `days`. No build may be using the mirror.
    pub async fn collect_garbage(&self, days: u32) -> Result<()> {
        self.git(&["gc", "--quiet", &format!("--prune={days}.days.ago")]).bytes().await?;
        Ok(())
    }
}
