//! Every kind of agent, the ledger and the budgets.
