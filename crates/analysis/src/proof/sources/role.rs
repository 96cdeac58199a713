//! What a query may say of a piece of code. `grammars/test_code/README.md` explains each.

use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Test,
    TestInSuite,
    TestIfAsserts,
    TestAttribute,
    NotTest,
    TestOnly,
    TestOnlyFile,
    Group,
    UnnamedGroup,
    Block,
    Table,
    Hidden,
    Import,
    Closer,
    Attribute,
    Function,
    Definition,
    Replaces,

    Skip,
    Narrow,
    Focus,
    Shared,
    SkipCall,
    Exit,
    Setup,
    Platform,

    Assertion,
    CertainAssertion,
    FirstAssertion,
    AssertionStatement,
    TypeAssertion,
    OneOperand,
    TwoOperands,
    Check,
    Failure,
    ErrorCheck,
    Implicit,
    Inert,
    Swallows,
    Title,
}

impl Role {
    /// `None` for a capture that is a part of another, or that only a predicate reads.
    pub fn of(capture: &str) -> Option<Self> {
        Self::deserialize(StrDeserializer::<Error>::new(capture)).ok()
    }
}
