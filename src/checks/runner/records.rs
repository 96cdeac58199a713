//! The stored results of checks. Everyone reuses the record of one that passed, and only its own attempt any other.

use agent_build_analysis::gate::GateRecord;
use agent_build_analysis::proof::{JourneyRun, Record};
use agent_build_core::{Evidence, RecordId, TreeId};
use anyhow::anyhow;
use serde::Serialize;

use crate::checks::CheckRunner;
use crate::step_error::StepError;

/// A record, and whether it speaks of the tree alone, and not of the machine or the network at that moment.
pub type Made = Result<(Record, bool), StepError>;

impl CheckRunner<'_> {
    /// `make` is only run when there is no record of `asked` on `tree`.
    pub fn recorded(
        &self,
        tree: &TreeId,
        asked: impl Serialize,
        make: impl Future<Output = Made>,
    ) -> impl Future<Output = Result<Evidence, StepError>> {
        // Boxed before our own future is made, or every caller's would hold copies of it and outgrow the stack.
        let (store, key, make) = (&self.services.store, self.key(tree, asked), Box::pin(make));
        async move {
            let (id, record) = match self.find_record(&key).await? {
                Some(found) => found,
                None => {
                    let (record, is_reusable) = make.await?;
                    let key = if record.is_clean_pass() { key } else { self.in_attempt(&key) };
                    (store.records().add(is_reusable.then_some(&key), &record).await?, record)
                }
            };
            Ok(Evidence { tree: tree.clone(), record: id, passed: record.passed(), culprits: record.culprits() })
        }
    }

    pub async fn find_record(&self, key: &str) -> Result<Option<(RecordId, Record)>, StepError> {
        match self.services.store.records().find(key).await? {
            Some(found) => Ok(Some(found)),
            None => Ok(self.services.store.records().find(&self.in_attempt(key)).await?),
        }
    }

    fn in_attempt(&self, key: &str) -> String {
        format!("{key}-{}", self.attempt)
    }

    pub async fn gate_record(&self, evidence: &Evidence) -> Result<GateRecord, StepError> {
        match self.services.store.records().get(evidence.record).await? {
            Record::Gate(gate) => Ok(*gate),
            _ => Err(anyhow::anyhow!("record {} is not a gate's", evidence.record).into()),
        }
    }

    pub async fn journey_run_record(&self, evidence: &Evidence) -> Result<JourneyRun, StepError> {
        match self.services.store.records().get(evidence.record).await? {
            Record::Journey(journey_run) => Ok(journey_run),
            _ => Err(anyhow!("record {} is not a journey's", evidence.record).into()),
        }
    }
}
