//! Finding builds by their issue, title, repository and state.

use agent_build_core::BuildId;

use super::Stores;
use super::listed_state::{ListedState, listed_state};
use super::listing::{Listing, Lists};
use super::rows::{RawBuild, builds_where};
use super::sql::{Arg, Sql, persistently, sql};

/// Terms past these must follow the last in the order that they were typed.
const FREE_TERMS: usize = 6;
const INDEXED_AT_ONCE: u64 = 500;

/// A build must match every part.
#[derive(Default)]
pub struct Search {
    /// Words of the title or the repository's name, and issues as `12`, `#12` or `owner/name#12`.
    pub terms: Vec<String>,
    pub state: Option<ListedState>,
    /// The earliest time at which its state last changed.
    pub changed_since: i64,
}

/// The condition for [`Search::statement`].
macro_rules! matching {
    () => {
        concat!(
            r"id IN (SELECT build FROM search_texts WHERE text LIKE $1 ESCAPE '\' AND text LIKE $2 ESCAPE '\'
                 AND text LIKE $3 ESCAPE '\' AND text LIKE $4 ESCAPE '\' AND text LIKE $5 ESCAPE '\' AND text LIKE $6 ESCAPE '\')
              AND changed_at >= $7 AND ($8 = '' OR $8 = ",
            listed_state!(),
            ") AND id < $9 ORDER BY id DESC LIMIT $10"
        )
    };
}

impl Search {
    fn statement(&self, text: &'static str, before: Option<BuildId>, limit: u64) -> Sql {
        let mut patterns = [const { String::new() }; FREE_TERMS];
        for (index, term) in self.terms.iter().enumerate() {
            patterns[index.min(FREE_TERMS - 1)] += &format!("%{}", pattern(term));
        }
        let mut args: Vec<Arg> = patterns.into_iter().map(|pattern| (pattern + "%").into()).collect();
        args.extend([
            self.changed_since.into(),
            self.state.map_or("", ListedState::name).into(),
            before.map_or(i64::MAX, |id| id.0).into(),
            limit.into(),
        ]);
        Sql { text, args }
    }
}

/// A number matches only whole, so that `12` does not find issue 120.
fn pattern(term: &str) -> String {
    let literal = term.to_lowercase().replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_");
    let is_number = |text: &str| text.parse::<u64>().is_ok();
    match term.rsplit_once('#') {
        Some((_, number)) if is_number(number) => format!("{literal} "),
        None if is_number(term) => format!(" {literal} "),
        _ => literal,
    }
}

fn search_text(row: &RawBuild) -> String {
    let (repository, title) = (&row.repository_name, row.title().unwrap_or_default());
    let issue = row.subject.parse::<u64>().map(|number| format!("#{number} {number}")).unwrap_or_default();
    format!(" {repository}{issue} {title} ").to_lowercase()
}

impl Lists<'_> {
    /// From the newest on, or from the one `before` which the last page ended.
    pub async fn found(self, search: &Search, before: Option<BuildId>, limit: u64) -> Stores<Vec<Listing>> {
        self.index_new_builds().await?;
        self.list(search.statement(concat!(builds_where!(), matching!()), before, limit)).await
    }

    /// It stops counting at `most`.
    pub async fn count_found(self, search: &Search, most: u64) -> Stores<u64> {
        self.index_new_builds().await?;
        let count = concat!("SELECT COUNT(*) FROM (SELECT id FROM builds WHERE ", matching!(), ") AS few");
        Ok(self.store.db.one::<(i64,)>(search.statement(count, None, most)).await?.0.unsigned_abs())
    }

    /// Neither database knows the lower case of every letter, nor can both read a title from damaged JSON.
    async fn index_new_builds(self) -> Stores<()> {
        let new =
            concat!(builds_where!(), "id > (SELECT COALESCE(MAX(build), 0) FROM search_texts) ORDER BY id LIMIT $1");
        let insert = "INSERT INTO search_texts (build, text) VALUES ($1, $2) ON CONFLICT DO NOTHING";
        loop {
            let rows: Vec<RawBuild> = self.store.db.fetch(sql!(new, INDEXED_AT_ONCE)).await?;
            if rows.is_empty() {
                return Ok(());
            }
            let inserts: Vec<Sql> = rows.iter().map(|row| sql!(insert, row.id, search_text(row))).collect();
            persistently(|| async {
                let mut tx = self.store.db.begin().await?;
                for insert in &inserts {
                    tx.execute(insert.clone()).await?;
                }
                tx.commit().await
            })
            .await?;
        }
    }
}
