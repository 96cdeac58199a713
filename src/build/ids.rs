use std::fmt;
use std::str::FromStr;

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

impl FromStr for FindingId {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim().trim_start_matches(['F', 'f', '-']).parse().map(Self)
    }
}
