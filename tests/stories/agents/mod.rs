//! Every kind of agent, the ledger and the budgets.

mod budgets;
mod cast;
mod conformance;
mod ledger;
mod prompts;
mod repository_settings;
mod tally;
