//! The checks that show whether the tests would catch a wrong implementation.

mod corpus;
mod evidence;
mod failures;
mod mutation;
mod mutation_command;
mod receipt;
mod red_on_base;
mod second_look;
pub mod support;
mod tests_first;
mod verify;
mod weakened;
