//! Commits: writing, signing, reading and merging them.
//!
//! A signature here is a header with no cryptography in it. A commit is verified when the repository's `signed`
//! folder names it, so a copied header verifies nothing.

use std::io::Write;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use super::git::BareRepo;
use super::state::{Account, now};

pub const SIGNATURE: &str = "-----BEGIN PGP SIGNATURE-----\n\nc3RhbmQtaW4=\n-----END PGP SIGNATURE-----";

#[derive(Clone, Serialize)]
pub struct Identity {
    pub name: String,
    pub email: String,
    pub date: Timestamp,
}

impl Identity {
    pub fn new(name: &str, email: &str) -> Self {
        Self { name: name.to_owned(), email: email.to_owned(), date: now() }
    }

    pub fn of(Account { id, login }: &Account) -> Self {
        Self::new(login, &format!("{id}+{login}@users.noreply.github.com"))
    }

    /// The committer of what GitHub signs.
    pub fn github() -> Self {
        Self::new("GitHub", "noreply@github.com")
    }
}

pub struct Commit {
    pub tree: String,
    pub parents: Vec<String>,
    pub author: Identity,
    pub committer: Identity,
    pub message: String,
}

impl Commit {
    pub fn by(author: Identity, tree: String, parents: Vec<String>, message: &str) -> Self {
        Self { tree, parents, committer: author.clone(), author, message: format!("{}\n", message.trim_end()) }
    }
}

impl BareRepo {
    /// No ref moves. Returns the id.
    pub fn write_commit(&self, commit: &Commit, signed: bool) -> Result<String> {
        let mut file = tempfile::NamedTempFile::new()?;
        writeln!(file, "tree {}", commit.tree)?;
        for parent in &commit.parents {
            writeln!(file, "parent {parent}")?;
        }
        for (role, Identity { name, email, date }) in [("author", &commit.author), ("committer", &commit.committer)] {
            writeln!(file, "{role} {name} <{email}> {} +0000", date.as_second())?;
        }
        if signed {
            writeln!(file, "gpgsig {}", SIGNATURE.replace('\n', "\n "))?;
        }
        write!(file, "\n{}", commit.message)?;
        let id = self.run(&["hash-object", "-t", "commit", "-w", &file.path().to_string_lossy()])?.trim().to_owned();
        if signed {
            std::fs::create_dir_all(self.dir.join("signed"))?;
            std::fs::write(self.dir.join("signed").join(&id), "")?;
        }
        Ok(id)
    }

    pub fn is_signed(&self, id: &str) -> bool {
        self.dir.join("signed").join(id).exists()
    }

    /// The commits that `git log` lists for `arguments`, with their ids, oldest first.
    pub fn log(&self, arguments: &[&str]) -> Vec<(String, Commit)> {
        let format = "--format=%H%n%T%n%P%n%an%n%ae%n%aI%n%cn%n%ce%n%cI%n%B";
        let log = self.run(&[&["log", "-z", "--reverse", format], arguments, &["--"]].concat()).expect("a log");
        let parse = |record: &str| {
            let fields: Vec<_> = record.splitn(10, '\n').collect();
            let identity = |at: usize| Identity {
                date: fields[at + 2].parse().expect("a date"),
                ..Identity::new(fields[at], fields[at + 1])
            };
            let commit = Commit {
                tree: fields[1].to_owned(),
                parents: fields[2].split_whitespace().map(Into::into).collect(),
                author: identity(3),
                committer: identity(6),
                message: fields[9].trim_end().to_owned(),
            };
            (fields[0].to_owned(), commit)
        };
        log.split_terminator('\0').map(parse).collect()
    }

    /// Whether `id` is the whole id of an object of this kind.
    pub fn holds(&self, kind: &str, id: &str) -> bool {
        let is_id = id.len() == 40 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_id && self.run(&["cat-file", "-t", id]).is_ok_and(|found| found.trim() == kind)
    }

    pub fn is_ancestor(&self, older: &str, newer: &str) -> bool {
        self.ask_about(&[older, newer], &["merge-base", "--is-ancestor", older, newer]).is_some()
    }

    /// `None` when they conflict.
    pub fn merged_tree(&self, base: &str, head: &str) -> Option<String> {
        self.ask_about(&[base, head], &["merge-tree", "--write-tree", base, head])
    }
}
