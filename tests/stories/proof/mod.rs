//! The checks that show whether the tests would catch a wrong implementation.

mod corpus;
mod mutation;
