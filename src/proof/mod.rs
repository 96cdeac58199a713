//! What a green gate cannot show. Nothing here runs anything.

pub mod mutation;
pub mod sources;
pub mod weakened;
