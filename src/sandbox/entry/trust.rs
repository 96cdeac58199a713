//! Makes a sandbox trust the proxy's certificate authority.
//!
//! The authority ends with this process, while prepared bases and caches stay. So nothing of it goes into HOME.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use super::{CONTROL, Entry};
use crate::sandbox::mounts::Replacement;

const BUNDLE: &str = "ca-bundle.pem";
const ADDITIONS: &str = "ca-additions.pem";
const JAVA_STORE: &str = "cacerts";

const VARIABLES: [(&str, &str); 10] = [
    ("CARGO_HTTP_CAINFO", BUNDLE),
    ("CURL_CA_BUNDLE", BUNDLE),
    ("DENO_CERT", ADDITIONS),
    ("GIT_SSL_CAINFO", BUNDLE),
    ("HEX_CACERTS_PATH", BUNDLE),
    ("NIX_SSL_CERT_FILE", BUNDLE),
    ("NODE_EXTRA_CA_CERTS", ADDITIONS),
    ("PIP_CERT", BUNDLE),
    ("REQUESTS_CA_BUNDLE", BUNDLE),
    ("SSL_CERT_FILE", BUNDLE),
];

impl Entry<'_> {
    /// Without public hosts, the proxy ends no TLS.
    fn meets_authority(&self) -> bool {
        self.network.is_some() && self.sandbox.settings.public_network
    }

    pub(super) fn trusting_proxy(mut self) -> Self {
        if !self.meets_authority() {
            return self;
        }
        let control = self.inside(CONTROL, self.control.path());
        for (name, file) in VARIABLES {
            // The operator's files are part of ours. A repository's own is for its tests, and stays.
            let is_repositorys = self.env.get(name).is_some_and(|set| std::env::var(name).as_ref() != Ok(set));
            if !is_repositorys {
                self.env.insert(name.into(), control.join(file).to_string_lossy().into());
            }
        }
        // Each `npm install` would post its list of packages, and be reported for a refused upload.
        self.env.entry("NPM_CONFIG_AUDIT".into()).or_insert_with(|| "false".into());
        self.java_options(&format!("-Djavax.net.ssl.trustStore={}", control.join(JAVA_STORE).display()))
    }

    /// Returns the machine's files that these replace, for the programs that read no variable.
    pub(super) fn write_trust_stores(&self) -> Result<Vec<Replacement>> {
        if !self.meets_authority() {
            return Ok(Vec::new());
        }
        let trust = self.sandbox.machine.network.trust();
        let mut replacements = Vec::new();
        let mut write = |name: &str, content: &[u8], originals: &BTreeSet<PathBuf>| {
            let file = self.control.path().join(name);
            replacements.extend(originals.iter().cloned().map(|original| Replacement { original, file: file.clone() }));
            std::fs::write(file, content)
        };
        write(BUNDLE, trust.bundle.as_bytes(), &trust.system_bundles)?;
        write(ADDITIONS, trust.additions.as_bytes(), &BTreeSet::new())?;
        write(JAVA_STORE, &trust.java_store, &trust.java_stores)?;
        Ok(replacements)
    }
}
