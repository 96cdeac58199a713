//! The App as GitHub knows it: its names, its key, and what its manifest asks for.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::OnceLock;

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::KeyPair as _;
use base64::prelude::{BASE64_STANDARD, Engine};
use jsonwebtoken::DecodingKey;
use serde::{Deserialize, Serialize};

pub const ID: u64 = 4242;
pub const CLIENT_ID: &str = "Iv23standin";
pub const SLUG: &str = "agent-build";
pub const BOT: &str = "agent-build[bot]";
pub const OWNER: &str = "acme";

/// How much of a permission is held or needed. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Read,
    Write,
    Admin,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

pub type Permissions = BTreeMap<String, Level>;

pub fn allows(held: &Permissions, permission: &str, level: Level) -> bool {
    held.get(permission).is_some_and(|held| *held >= level)
}

#[derive(Deserialize)]
pub struct Manifest {
    pub default_permissions: Permissions,
    pub default_events: Vec<String>,
}

pub fn manifest() -> &'static Manifest {
    static MANIFEST: OnceLock<Manifest> = OnceLock::new();
    MANIFEST.get_or_init(|| {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../app-manifest.yml");
        let text = std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{path}: {error}"));
        serde_saphyr::from_str(&text).unwrap_or_else(|error| panic!("{path}: {error}"))
    })
}

pub struct Key {
    pub private_pem: String,
    pub public: DecodingKey,
}

/// One key serves the whole process, since making one is slow.
pub fn key() -> &'static Key {
    static KEY: OnceLock<Key> = OnceLock::new();
    KEY.get_or_init(|| {
        // A 2048-bit PKCS#8 key is the PKCS#1 key behind a header of fixed length.
        const PKCS8_HEADER: usize = 26;
        let pair = KeyPair::generate(KeySize::Rsa2048).expect("an RSA key");
        let pkcs8 = pair.as_der().expect("the key as PKCS#8");
        let lines: String =
            pkcs8.as_ref()[PKCS8_HEADER..].chunks(48).map(|line| BASE64_STANDARD.encode(line) + "\n").collect();
        let label = "RSA PRIVATE KEY";
        Key {
            private_pem: format!("-----BEGIN {label}-----\n{lines}-----END {label}-----\n"),
            public: DecodingKey::from_rsa_der(pair.public_key().as_ref()),
        }
    })
}
