//! What a green gate cannot show. Nothing here runs anything.

mod failure;
mod flags;
mod grammars;
mod journey_run;
pub mod mutation;
mod note;
mod old_tests;
mod proof_records;
pub mod reading;
mod receipt;
mod recheck;
mod record;
mod red_first_check;
mod reshaping;
pub mod sources;
mod test_audit;
pub mod untested;
pub mod weakened;

pub use failure::{Failure, alike};
pub use journey_run::{JourneyRun, StepResult};
pub use note::{Advice, Flag, Note};
pub use old_tests::{OldTest, OldTests};
pub use proof_records::{ProofRecords, tool_summary};
pub use receipt::{AuditResults, MutationScore, Receipt};
pub use recheck::{ReceiptClaim, Recheck};
pub use record::{ProposalTrial, Record, Records};
pub use red_first_check::RedFirstCheck;
pub use test_audit::{BaseDefinition, ChangedTest, CommandOnBase, OnBase, Runs, TaskCheck, TestAudit};
