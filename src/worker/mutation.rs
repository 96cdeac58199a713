//! Runs the mutation tools on a clean copy.

use super::{Fault, Site};
use crate::build::TreeId;
use crate::gate::GateRecord;
use crate::proof::mutation::{Extent, MutationRecord, ToolRun};

impl Site<'_> {
    /// `gate` is the green record of `tree`.
    pub async fn mutate(&self, tree: &TreeId, _gate: &GateRecord) -> Result<MutationRecord, Fault> {
        let install = "Set `mutation: {command, report}` in `.github/agent-build.yml`.".into();
        Ok(MutationRecord { tree: tree.clone(), runs: vec![ToolRun::empty("mutation", Extent::Missing { install })] })
    }
}
