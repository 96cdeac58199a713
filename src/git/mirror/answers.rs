//! Remembers what git has said of objects, since a build's steps ask much the same and each start of git takes long.

use std::sync::{LazyLock, Mutex, PoisonError};

use agent_build_analysis::brief::digest;
use hashlink::LruCache;

use super::Mirror;
use crate::git::GitError;

const MOST_ANSWERS: usize = 128;
const LONGEST_ANSWER: usize = 16 * 1024;

static ANSWERS: LazyLock<Mutex<LruCache<String, Vec<u8>>>> = LazyLock::new(|| Mutex::new(LruCache::new(MOST_ANSWERS)));

impl Mirror {
    /// For a command that only reads objects, and names them by their ids, so that its output never changes. A damaged
    /// mirror may answer wrongly, so the one that replaces it is asked anew.
    pub(in crate::git) async fn ask(&self, args: &[&str]) -> Result<Vec<u8>, GitError> {
        self.ask_and_keep_if(args, "", |_| true).await
    }

    /// [`Self::ask`], for a command of which only some answers last.
    pub(super) async fn ask_and_keep_if(
        &self,
        args: &[&str],
        input: &str,
        is_lasting: fn(&[u8]) -> bool,
    ) -> Result<Vec<u8>, GitError> {
        let answers = || ANSWERS.lock().unwrap_or_else(PoisonError::into_inner);
        let question = digest(&(self.dir.to_string_lossy(), self.generation(), args, input));
        if let Some(answer) = answers().get(&question) {
            return Ok(answer.clone());
        }
        let answer = self.git(args).input(input).allowing_no().bytes().await?;
        if answer.len() <= LONGEST_ANSWER && is_lasting(&answer) {
            answers().insert(question, answer.clone());
        }
        Ok(answer)
    }
}

#[cfg(test)]
mod tests {
    use agent_build_core::TreeId;

    use super::*;

    #[tokio::test]
    async fn a_lost_file_is_read_once_it_is_back_and_is_not_remembered_for_a_new_mirror() {
        let data = tempfile::tempdir().unwrap();
        let mirror = Mirror::open(data.path().join("mirror")).await.unwrap();
        let store = || mirror.git(&["hash-object", "-w", "--stdin"]).input("text").text();
        let blob = store().await.unwrap();
        let tree = TreeId(mirror.git(&["mktree"]).input(format!("100644 blob {blob}\tfile\n")).text().await.unwrap());

        std::fs::remove_file(mirror.dir().join("objects").join(&blob[..2]).join(&blob[2..])).unwrap();
        assert!(mirror.files(&tree, &["file"]).await.unwrap().is_empty());
        store().await.unwrap();
        assert_eq!(mirror.files(&tree, &["file"]).await.unwrap()["file"], b"text");

        std::fs::remove_dir_all(mirror.dir()).unwrap();
        mirror.make_if_missing().await.unwrap();
        assert!(mirror.files(&tree, &["file"]).await.is_err());
    }
}
