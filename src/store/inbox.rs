//! Deliveries that arrive while a write is under way share the next one, and with it the wait for the disk.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Serialize;
use tokio::sync::{mpsc, oneshot, watch};

use super::deliveries::Deliveries;
use super::formats::encode;
use super::sql::{Db, Pool, sql};
use super::{Stores, now};

const LARGEST_GROUP: usize = 256;

/// A group of this size is a sign of a burst, which is taken to last this long.
const CROWD: usize = 8;
const BURST: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub(super) struct Inbox {
    letters: mpsc::Sender<Letter>,
    crowded_at: watch::Receiver<Option<Instant>>,
}

struct Letter {
    guid: String,
    event: String,
    stored: oneshot::Sender<Result<(), Arc<str>>>,
}

impl Inbox {
    pub fn open(db: Db) -> Self {
        let ((letters, mut arriving), (crowded, crowded_at)) = (mpsc::channel(LARGEST_GROUP), watch::channel(None));
        tokio::spawn(async move {
            let mut group: Vec<Letter> = Vec::new();
            while arriving.recv_many(&mut group, LARGEST_GROUP).await > 0 {
                if group.len() >= CROWD {
                    crowded.send_replace(Some(Instant::now()));
                }
                let stored = insert(&db, &group).await.map_err(|error| Arc::from(error.to_string()));
                for letter in group.drain(..) {
                    letter.stored.send(stored.clone()).ok();
                }
            }
        });
        Self { letters, crowded_at }
    }
}

async fn insert(db: &Db, group: &[Letter]) -> Stores<()> {
    let insert = match db.writers {
        Pool::Sqlite(_) => {
            "INSERT INTO deliveries (guid, event, received_at, due_at)
             SELECT value ->> 0, value ->> 1, $2, $2 FROM json_each($1) WHERE TRUE ON CONFLICT (guid) DO NOTHING"
        }
        Pool::Postgres(_) => {
            "INSERT INTO deliveries (guid, event, received_at, due_at)
             SELECT value ->> 0, value ->> 1, $2, $2 FROM json_array_elements(CAST($1 AS json)) ON CONFLICT (guid) DO NOTHING"
        }
    };
    let rows: Vec<[&str; 2]> = group.iter().map(|letter| [&*letter.guid, &*letter.event]).collect();
    db.execute_once(sql!(insert, serde_json::to_string(&rows)?, now())).await.map(drop)
}

impl Deliveries<'_> {
    /// Returns once it is on disk. A delivery that is already known changes nothing.
    /// This does not wait for a failing database: GitHub would not.
    pub async fn receive(self, guid: &str, event: &impl Serialize) -> Stores<()> {
        let (stored, outcome) = oneshot::channel();
        let letter = Letter { guid: guid.into(), event: encode(event)?, stored };
        self.store.inbox.letters.send(letter).await.map_err(|_| sqlx::Error::PoolClosed)?;
        let outcome = outcome.await.map_err(|_| sqlx::Error::PoolClosed)?;
        Ok(outcome.map_err(|why| sqlx::Error::Io(std::io::Error::other(&*why)))?)
    }

    /// Writes a delivery and takes it out again, which fails whenever a real one would.
    pub async fn try_out(self) -> Stores<()> {
        let guid = format!("trial-{}", uuid::Uuid::new_v4());
        let mut tx = self.store.db.begin().await?;
        tx.execute(sql!("INSERT INTO deliveries (guid, event, received_at) VALUES ($1, '', $2)", &*guid, now()))
            .await?;
        tx.execute(sql!("DELETE FROM deliveries WHERE guid = $1", guid)).await?;
        tx.commit().await
    }

    /// Pauses for a moment during a burst: answers to GitHub have a deadline, and the handling of deliveries has none.
    pub async fn give_way(self) {
        let crowded_at = *self.store.inbox.crowded_at.borrow();
        if crowded_at.is_some_and(|time| time.elapsed() < BURST) {
            tokio::time::sleep(BURST).await;
        }
    }
}
