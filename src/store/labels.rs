//! Which of our labels each repository has been given.

use super::Stores;
use super::sql::{Db, sql};

#[derive(Clone, Copy)]
pub struct Labels<'a> {
    pub(super) db: &'a Db,
}

impl Labels<'_> {
    pub async fn created(self, repository: &str) -> Stores<Vec<String>> {
        let select = sql!("SELECT label FROM created_labels WHERE repository = $1", repository);
        Ok(self.db.fetch::<(String,)>(select).await?.into_iter().map(|(label,)| label).collect())
    }

    pub async fn note_created(self, repository: &str, label: &str) -> Stores<()> {
        let insert = "INSERT INTO created_labels (repository, label) VALUES ($1, $2) ON CONFLICT DO NOTHING";
        self.db.execute(sql!(insert, repository, label)).await.map(drop)
    }
}
