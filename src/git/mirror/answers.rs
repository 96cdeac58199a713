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

#[cfg(test)]
mod tests {
    use super::*;

    /// The id of the text `late`, with no line end.
    const LATE: &str = "3f6d242ab85513a5d806c8f4431b387bb077323a";

    #[tokio::test]
    async fn an_object_is_read_once_it_arrives_and_is_not_remembered_for_a_new_mirror() {
        let data = tempfile::tempdir().unwrap();
        let (mirror, names) = (Mirror::open(data.path().join("mirror")).await.unwrap(), [LATE.to_owned()]);
        assert!(mirror.blobs(&names).await.is_err());

        mirror.git(&["hash-object", "-w", "--stdin"]).input("late").bytes().await.unwrap();
        assert_eq!(mirror.blobs(&names).await.unwrap(), [Some(b"late".to_vec())]);

        std::fs::remove_dir_all(mirror.dir()).unwrap();
        mirror.make_if_missing().await.unwrap();
        assert!(mirror.blobs(&names).await.is_err());
    }
}
