//! Pure readers: issues, plans, settings, shell commands, source text, test output and mutants. No I/O and no clock.

pub mod brief;
pub mod config;
pub mod environment;
pub mod gate;
pub mod insight;
mod launcher;
mod makefile;
pub mod proof;
pub mod replay;
pub mod retro;
pub mod secrets;
mod shell;
pub mod spec;
