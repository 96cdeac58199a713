//! The secrets that the service makes or is given by GitHub, in `secrets_dir`. The operator's settings win over them.

use std::fs::DirBuilder;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use agent_build_analysis::config::yaml;
use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Deserializer, Serialize};
use tempfile::NamedTempFile;

use super::Settings;
use super::public_url::{BadAddress, PublicUrl};

const APP: &str = "app.yml";
const KEY: &str = "app.pem";
const PASSWORD: &str = "dashboard-password";
const METRICS_TOKEN: &str = "metrics-token";

pub struct SecretsDir(pub PathBuf);

#[derive(Default, Serialize, Deserialize)]
pub struct KeptApp {
    pub app_id: u64,
    /// `None` for an App whose webhook is off.
    pub webhook_secret: Option<String>,
    #[serde(default, deserialize_with = "unless_impossible")]
    pub public_url: Option<PublicUrl>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct KeptUrl(Option<PublicUrl>);

impl TryFrom<String> for KeptUrl {
    type Error = BadAddress;

    fn try_from(text: String) -> Result<Self, BadAddress> {
        match PublicUrl::try_from(text) {
            // Format 1 kept hosts that cannot exist.
            Err(BadAddress::Host(_)) => Ok(Self(None)),
            url => url.map(|url| Self(Some(url))),
        }
    }
}

fn unless_impossible<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<PublicUrl>, D::Error> {
    Ok(Option::<KeptUrl>::deserialize(deserializer)?.and_then(|url| url.0))
}

impl Settings {
    pub fn secrets_dir(&self) -> SecretsDir {
        SecretsDir(self.secrets_dir.clone().unwrap_or_else(|| self.data_dir.join("secrets")))
    }
}

impl SecretsDir {
    pub fn app_file(&self) -> PathBuf {
        self.0.join(APP)
    }

    /// `None` when the operator has chosen another password.
    pub fn password_file(&self, settings: &Settings) -> Option<PathBuf> {
        let kept = self.read(PASSWORD).ok()??;
        (settings.dashboard.password.as_deref() == Some(kept.trim())).then(|| self.0.join(PASSWORD))
    }

    pub(super) fn fill(&self, settings: &mut Settings) -> Result<()> {
        let dashboard = &mut settings.dashboard;
        for (secret, name) in [(&mut dashboard.password, PASSWORD), (&mut dashboard.metrics_token, METRICS_TOKEN)] {
            if secret.is_none() {
                *secret = self.read(name)?.map(|text| text.trim().into());
            }
        }
        if settings.has_app() {
            return Ok(());
        }
        let github = &mut settings.github;
        let Some(app) = self.app()? else { return Ok(()) };
        (github.app_id, github.private_key_file) = (Some(app.app_id), Some(self.0.join(KEY)));
        github.webhook_secret = github.webhook_secret.take().or(app.webhook_secret);
        settings.webhooks &= github.webhook_secret.is_some();
        settings.public_url = settings.public_url.take().or(app.public_url);
        Ok(())
    }

    fn app(&self) -> Result<Option<KeptApp>> {
        let parse = |text: String| yaml::parse(&self.app_file().display().to_string(), text.as_bytes());
        self.read(APP)?.map(parse).transpose().map_err(|problem| anyhow!(problem))
    }

    /// The App that set-up has kept, unless `settings` name one of the operator's own.
    pub fn app_in_use(&self, settings: &Settings) -> Result<Option<KeptApp>> {
        if settings.github.private_key_file == Some(self.0.join(KEY)) { self.app() } else { Ok(None) }
    }

    /// Makes those that `settings` lacks. Of two processes that do so at once, the first one's count.
    pub fn make_passwords(&self, settings: &Settings) -> Result<()> {
        let dashboard = &settings.dashboard;
        for (secret, name) in [(&dashboard.password, PASSWORD), (&dashboard.metrics_token, METRICS_TOKEN)] {
            if secret.is_none() {
                match self.draft(format!("{}\n", uuid::Uuid::new_v4().simple()))?.persist_noclobber(self.0.join(name)) {
                    Err(lost) if lost.error.kind() != ErrorKind::AlreadyExists => return Err(lost.error.into()),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// GitHub gives an App's key only once, so this is asked before the App is made.
    pub fn check_writable(&self) -> Result<()> {
        self.draft("\n").map(drop)
    }

    /// The file that says that there is an App comes last.
    pub fn keep_app(&self, app: &KeptApp, key: &str) -> Result<()> {
        self.draft(key)?.persist(self.0.join(KEY))?;
        self.correct_app(app)
    }

    pub fn correct_app(&self, app: &KeptApp) -> Result<()> {
        self.draft(format!("{:#}\n", serde_json::to_value(app)?))?.persist(self.app_file())?;
        Ok(std::fs::File::open(&self.0)?.sync_all()?)
    }

    /// Makes way for another App. GitHub gives a key only once, so the files stay, under names with the App's id.
    pub fn retire_app(&self, app: &KeptApp) -> Result<()> {
        for name in [APP, KEY] {
            std::fs::rename(self.0.join(name), self.0.join(format!("{}-{name}", app.app_id)))?;
        }
        Ok(())
    }

    /// Copies `files` in, unless that would change one that is here.
    pub fn take_in(&self, files: &[PathBuf]) -> Result<()> {
        let mut new = Vec::new();
        for file in files {
            let (place, content) = (self.0.join(file.file_name().unwrap_or_default()), std::fs::read(file)?);
            if place.exists() {
                let refusal =
                    format!("{} differs from the backup's, and is never overwritten. Move it away", place.display());
                ensure!(std::fs::read(&place)? == content, refusal);
            } else {
                new.push((place, content));
            }
        }
        new.into_iter().try_for_each(|(place, content)| Ok(self.draft(content)?.persist_noclobber(place).map(drop)?))
    }

    /// A temporary file is its owner's alone from the start.
    fn draft(&self, content: impl AsRef<[u8]>) -> Result<NamedTempFile> {
        let write = || -> std::io::Result<NamedTempFile> {
            DirBuilder::new().recursive(true).mode(0o700).create(&self.0)?;
            let mut draft = NamedTempFile::new_in(&self.0)?;
            draft.write_all(content.as_ref())?;
            draft.as_file().sync_all().map(|()| draft)
        };
        write().with_context(|| format!("cannot write to `secrets_dir`, {}", self.0.display()))
    }

    fn read(&self, name: &str) -> Result<Option<String>> {
        let file = self.0.join(name);
        match std::fs::read_to_string(&file) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
            read => read.map(Some).with_context(|| format!("cannot read {}", file.display())),
        }
    }
}
