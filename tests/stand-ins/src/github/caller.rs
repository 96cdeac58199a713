//! Who makes a call, and what they may do in a repository.

use super::app::{BOT, Level};
use super::auth::Grant;
use super::state::{Account, RepoKey, Role, State};

#[derive(Clone)]
pub enum Caller {
    App(Grant),
    Person(Account),
    Anonymous,
}

impl Caller {
    pub fn login(&self) -> &str {
        match self {
            Self::App(_) => BOT,
            Self::Person(account) => &account.login,
            Self::Anonymous => panic!("nobody writes without a token"),
        }
    }

    pub fn is_app(&self) -> bool {
        matches!(self, Self::App(_))
    }
}

impl State {
    /// `None` for a token that is unknown or has expired.
    pub fn caller(&self, token: &str) -> Option<Caller> {
        self.grant(token).map(Caller::App).or_else(|| self.personal_tokens.get(token).cloned().map(Caller::Person))
    }

    pub fn is_suspended(&self, caller: &Caller) -> bool {
        matches!(caller, Caller::App(grant) if self.standing(&grant.owner).suspended)
    }

    pub fn sees(&self, caller: &Caller, key: RepoKey) -> bool {
        let repo = self.repo(key);
        repo.is_public
            || match caller {
                Caller::App(grant) => grant.reaches(repo),
                Caller::Person(account) => repo.role(account) != Role::None,
                Caller::Anonymous => false,
            }
    }

    /// For a caller who sees the repository. Whoever does may comment and open a pull request.
    pub fn may(&mut self, caller: &Caller, key: RepoKey, permission: &str, level: Level) -> bool {
        match caller {
            Caller::App(grant) if grant.reaches(self.repo(key)) => self.permits(grant, permission, level),
            Caller::Person(account) if level == Level::Write => match permission {
                "issues" | "pull_requests" => true,
                "contents" => self.repo(key).role(account).writes(),
                _ => false,
            },
            _ => level == Level::Read,
        }
    }

    /// Whether a person's role is enough. The App has permissions instead.
    pub fn has_role(&self, caller: &Caller, key: RepoKey, is_enough: fn(Role) -> bool) -> bool {
        match caller {
            Caller::App(_) => true,
            Caller::Person(account) => is_enough(self.repo(key).role(account)),
            Caller::Anonymous => false,
        }
    }
}

impl Role {
    pub(super) fn writes(self) -> bool {
        matches!(self, Self::Admin | Self::Maintain | Self::Write)
    }

    pub(super) fn triages(self) -> bool {
        self.writes() || self == Self::Triage
    }
}
