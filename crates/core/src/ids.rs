use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! id {
    ($(#[$attribute:meta])* $name:ident($inner:ty), $prefix:literal) => {
        $(#[$attribute])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub $inner);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}{}", $prefix, self.0)
            }
        }
    };
}

id!(TreeId(String), "");
id!(CommitId(String), "");
id!(
    #[derive(Copy)]
    BuildId(i64),
    ""
);
id!(
    #[derive(Copy)]
    RecordId(i64),
    ""
);
id!(
    #[derive(Copy)]
    FindingId(u32),
    "F"
);
