//! What a green gate cannot show. Nothing here runs anything.

pub mod sources;
pub mod weakened;
