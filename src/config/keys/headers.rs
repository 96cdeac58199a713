//! The operator's extra headers for an agent's model calls. `${NAME}` in a value is an environment variable.

use std::collections::BTreeMap;

use agent_build_core::text::Pattern;
use agent_build_core::{Diagnosis, pattern};
use anyhow::{Result, bail, ensure};
use http::{HeaderName, HeaderValue};

use super::{AgentSettings, is_variable_name, required, variable};
use crate::proxy::ExtraHeaders;

/// The proxy writes these, and its metering depends on them.
const RESERVED: [&str; 7] = [
    "accept-encoding",
    "connection",
    "content-encoding",
    "content-length",
    "content-type",
    "host",
    "transfer-encoding",
];
const KEY_HEADERS: [&str; 3] = ["api-key", "authorization", "x-api-key"];
const SENSITIVE_WORDS: [&str; 7] = ["apikey", "auth", "authorization", "key", "password", "secret", "token"];

static REFERENCE: Pattern = pattern!(r"\$\{([^}]*)\}");

fn variables_in(value: &str) -> impl Iterator<Item = &str> {
    REFERENCE.captures_iter(value).filter_map(|found| Some(found.get(1)?.as_str()))
}

fn carries_key(header: &str) -> bool {
    KEY_HEADERS.contains(&header.to_lowercase().as_str())
}

impl AgentSettings {
    pub(super) fn has_key_header(&self) -> bool {
        self.headers.keys().any(|name| carries_key(name))
    }

    pub(in crate::config) fn inherit_headers(&mut self, headers: BTreeMap<String, String>, has_own_key: bool) {
        for (name, value) in headers {
            let is_replaced = self.headers.keys().any(|own| own.eq_ignore_ascii_case(&name));
            if !(is_replaced || has_own_key && carries_key(&name)) {
                self.headers.insert(name, value);
            }
        }
    }

    pub(super) fn header_variables(&self) -> impl Iterator<Item = &str> {
        self.headers.values().flat_map(|value| variables_in(value))
    }

    /// What variables supply, and a credential that is written out.
    pub(super) fn header_secrets(&self) -> Vec<String> {
        let is_sensitive =
            |name: &str| name.to_lowercase().split(['-', '_']).any(|word| SENSITIVE_WORDS.contains(&word));
        let written = self.headers.iter().filter(|(name, value)| is_sensitive(name) && !REFERENCE.is_match(value));
        let written = written.filter_map(|(_, value)| value.split_whitespace().next_back()).map(String::from);
        written.chain(self.header_variables().filter_map(variable)).collect()
    }

    /// No error shows a value, which may be a key.
    pub(super) fn check_headers(&self) -> Result<()> {
        for (name, value) in &self.headers {
            let Ok(name) = HeaderName::try_from(name) else {
                bail!("`headers` has a name with a space, a colon or the like in it");
            };
            ensure!(!RESERVED.contains(&name.as_str()), "`headers` cannot set `{name}`, which the proxy writes");
            ensure!(HeaderValue::try_from(value.trim()).is_ok(), "`headers.{name}` must be one line of text");
            ensure!(
                variables_in(value).all(is_variable_name),
                "`headers.{name}` must name its variables in capitals, as in `${{GATEWAY_KEY}}`"
            );
        }
        Ok(())
    }

    pub(super) fn extra_headers(&self) -> Result<ExtraHeaders, Diagnosis> {
        let secrets = self.header_secrets().into_iter().map(Into::into).collect();
        let mut extra = ExtraHeaders { secrets, ..ExtraHeaders::default() };
        for (name, template) in &self.headers {
            let mut text = template.trim().to_owned();
            for reference in variables_in(template) {
                text = text.replace(&format!("${{{reference}}}"), &required(reference, "headers")?);
            }
            let (Ok(header), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(text)) else {
                let problem = format!("A variable in the header `{name}` has a control character in it.");
                return Err(Diagnosis::new(problem, "The operator should correct it, and start agent-build again."));
            };
            value.set_sensitive(true);
            extra.values.insert(header, value);
        }
        Ok(extra)
    }
}
