//! What another machine needs to take a build over or up again. It is deleted when the build cannot go on.

use agent_build_core::BuildId;

use super::sql::{Arg, Db, sql};
use super::{Lease, Stores};

/// A seat is one agent's conversation: the implementer's for the whole build, anyone else's for one turn.
#[derive(Debug, Clone, Copy)]
pub enum Artifact<'a> {
    /// The git objects that a tree or a commit adds to the base.
    Pack(&'a str),
    /// The implementer's newest tree: a line with its id, then its pack if the turn is still under way.
    Draft,
    /// The name of the implementer's copy. Any other copy, on any machine, is out of date.
    CopyName,
    /// A file that someone attached, by the digest of its address.
    Upload(&'a str),
    /// How often the model provider has parked the present turn: in a row, then in all.
    ProviderWaits,
    SessionId {
        conversation_name: &'a str,
    },
    /// A line with the session's id, then the sections of the last prompt that it had.
    Heard {
        conversation_name: &'a str,
    },
    SessionFiles {
        conversation_name: &'a str,
    },
}

impl Artifact<'_> {
    fn name(self) -> String {
        match self {
            Self::Pack(id) => format!("pack:{id}"),
            Self::Draft => "draft".into(),
            Self::CopyName => "copy".into(),
            Self::Upload(key) => format!("upload:{key}"),
            Self::ProviderWaits => "provider_waits".into(),
            Self::SessionId { conversation_name } => format!("session:{conversation_name}"),
            Self::Heard { conversation_name } => format!("heard:{conversation_name}"),
            Self::SessionFiles { conversation_name } => format!("files:{conversation_name}"),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Artifacts<'a> {
    pub(super) db: &'a Db,
}

impl Artifacts<'_> {
    /// Empty content stands for none.
    pub async fn keep(self, lease: Lease, what: Artifact<'_>, content: impl Into<Vec<u8>>) -> Stores<()> {
        let keep = "INSERT INTO keepsakes (build, name, content)
                    SELECT id, $3, $4 FROM builds WHERE id = $1 AND epoch = $2 AND settled_at IS NULL
                    ON CONFLICT (build, name) DO UPDATE SET content = excluded.content";
        self.db.fenced(sql!(keep, lease.id.0, lease.epoch, what.name(), Arg::Bytes(content.into()))).await
    }

    pub async fn kept(self, build: BuildId, what: Artifact<'_>) -> Stores<Option<Vec<u8>>> {
        let select = sql!("SELECT content FROM keepsakes WHERE build = $1 AND name = $2", build.0, what.name());
        Ok(self.db.first::<(Vec<u8>,)>(select).await?.map(|(content,)| content).filter(|content| !content.is_empty()))
    }

    pub async fn kept_text(self, build: BuildId, what: Artifact<'_>) -> Stores<Option<String>> {
        Ok(self.kept(build, what).await?.map(|content| String::from_utf8_lossy(&content).into()))
    }

    /// The ids that have a [`Artifact::Pack`].
    pub async fn kept_packs(self, build: BuildId) -> Stores<Vec<String>> {
        let select = "SELECT SUBSTR(name, 6) FROM keepsakes WHERE build = $1 AND name LIKE 'pack:%'";
        Ok(self.db.fetch::<(String,)>(sql!(select, build.0)).await?.into_iter().map(|(id,)| id).collect())
    }
}
