//! Remembers what git has said of objects, since a build's steps ask much the same and each start of git takes long.

use std::sync::{LazyLock, Mutex, PoisonError};

use agent_build_analysis::brief::digest;
use anyhow::Result;
use hashlink::LruCache;

use super::Mirror;

const MOST_ANSWERS: usize = 128;
const LONGEST_ANSWER: usize = 16 * 1024;

static ANSWERS: LazyLock<Mutex<LruCache<String, Vec<u8>>>> = LazyLock::new(|| Mutex::new(LruCache::new(MOST_ANSWERS)));

impl Mirror {
    /// For a command that only reads objects, and names them by their ids, so that its output never changes.
    ///
    /// An answer that `read` refuses is not kept, since a missing object may yet arrive. A damaged mirror may answer
    /// wrongly, so the one that replaces it is asked anew.
    pub(in crate::git) async fn ask<T>(
        &self,
        args: &[&str],
        input: &str,
        read: impl FnOnce(&[u8]) -> Result<T>,
    ) -> Result<T> {
        let answers = || ANSWERS.lock().unwrap_or_else(PoisonError::into_inner);
        let question = digest(&(self.dir.to_string_lossy(), self.generation(), args, input));
        let known = answers().get(&question).cloned();
        if let Some(answer) = known {
            return read(&answer);
        }
        let answer = self.git(args).input(input).allowing_no().bytes().await?;
        let found = read(&answer)?;
        if answer.len() <= LONGEST_ANSWER {
            answers().insert(question, answer);
        }
        Ok(found)
    }
}
