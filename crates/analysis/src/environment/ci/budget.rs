//! Bounds the work of reading a CI, whose matrices, actions and called workflows multiply each other.

/// In bytes of text that are read, however often each is.
const TOTAL: usize = 32 << 20;
/// What the smallest job or command counts for.
pub const COMMAND: usize = 1_000;
/// What a command counts for whose scripts, Makefile or settings must be looked up.
pub const LOOKUP: usize = 20_000;

#[derive(Default)]
pub struct Budget {
    spent: usize,
}

impl Budget {
    /// Returns false from when it is used up.
    pub fn spend(&mut self, cost: usize) -> bool {
        self.spent = self.spent.saturating_add(cost);
        self.spent <= TOTAL
    }
}
