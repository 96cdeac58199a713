//! App JWTs and installation tokens.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::Timestamp;
use jsonwebtoken::{Algorithm, Validation};
use serde_json::Value;

use super::GitHub;
use super::app::{self, Level, Permissions};
use super::reply::Reply;
use super::state::{Repo, RepoKey, State};

const LONGEST_JWT_SECONDS: i64 = 600;
const TOKEN_SECONDS: i64 = 3600;

pub fn verify_jwt(jwt: &str) -> Result<(), Reply> {
    let refused = |why| Err(Reply::error(401, why));
    let mut signature_only = Validation::new(Algorithm::RS256);
    signature_only.validate_exp = false;
    signature_only.required_spec_claims.clear();
    let Ok(decoded) = jsonwebtoken::decode::<Value>(jwt, &app::key().public, &signature_only) else {
        return refused("A JSON web token could not be decoded");
    };
    let (claims, now) = (decoded.claims, Timestamp::now().as_second());
    let issuer = &claims["iss"];
    if *issuer != app::ID && *issuer != app::ID.to_string().as_str() && *issuer != app::CLIENT_ID {
        return refused("The 'iss' claim names no App");
    }
    if claims["iat"].as_i64().is_none_or(|issued| issued > now) {
        return refused("The 'iat' claim must be an integer time in the past");
    }
    match claims["exp"].as_i64() {
        Some(expiry) if expiry > now + LONGEST_JWT_SECONDS => refused("The 'exp' claim is too far in the future"),
        Some(expiry) if expiry > now => Ok(()),
        _ => refused("The 'exp' claim must be an integer time in the future"),
    }
}

/// What an installation token may do.
#[derive(Clone)]
pub struct Grant {
    pub owner: String,
    /// `None` is every repository of the owner.
    pub repository_ids: Option<Vec<u64>>,
    pub permissions: Permissions,
}

impl Grant {
    pub fn reaches(&self, repo: &Repo) -> bool {
        repo.owner == self.owner && self.repository_ids.as_ref().is_none_or(|ids| ids.contains(&repo.id))
    }
}

pub struct Token {
    pub grant: Grant,
    expires_at: Timestamp,
}

impl State {
    /// The token is of the long kind, with every punctuation mark that such tokens hold.
    pub fn mint(&mut self, grant: Grant) -> (String, Timestamp) {
        let random = |bytes| {
            let mut buffer = vec![0; bytes];
            aws_lc_rs::rand::fill(&mut buffer).expect("random bytes");
            BASE64_URL_SAFE_NO_PAD.encode(buffer)
        };
        let text = format!("ghs_{}_{}.{}.{}-{}", app::ID, random(27), random(288), random(33), random(33));
        let expires_at = Timestamp::from_second(Timestamp::now().as_second() + TOKEN_SECONDS).expect("a near time");
        self.tokens.insert(text.clone(), Token { grant, expires_at });
        self.lagging.note_token(&text);
        (text, expires_at)
    }

    pub fn grant(&self, token: &str) -> Option<Grant> {
        self.tokens.get(token).filter(|token| token.expires_at > Timestamp::now()).map(|token| token.grant.clone())
    }

    pub fn reached_repos(&self, grant: &Grant) -> Vec<RepoKey> {
        (0..self.repos.len()).map(RepoKey).filter(|repo| grant.reaches(self.repo(*repo))).collect()
    }

    /// Also notes the need, so that a test can hold the manifest to what is used.
    pub fn permits(&mut self, grant: &Grant, permission: &str, level: Level) -> bool {
        let noted = self.needed.entry(permission.to_owned()).or_insert(level);
        *noted = level.max(*noted);
        app::allows(&grant.permissions, permission, level)
            && app::allows(&self.standing(&grant.owner).permissions, permission, level)
    }
}

impl GitHub {
    /// What a workflow of the repository gets, given its `permissions`. It acts as the same bot as the App does.
    pub fn workflow_token(&self, repo: &str, permissions: &Value) -> String {
        let mut permissions: Permissions = serde_json::from_value(permissions.clone()).expect("permissions");
        permissions = permissions.into_iter().map(|(name, level)| (name.replace('-', "_"), level)).collect();
        permissions.insert("metadata".into(), Level::Read);
        let (owner, id) = self.with_repo(repo, |repo| (repo.owner.clone(), repo.id));
        let mut state = self.shared.state();
        let (token, expires_at) = state.mint(Grant { owner, repository_ids: Some(vec![id]), permissions });
        // It was made long before any step runs, so every server knows it.
        let (old, kept) = (format!("{token}0"), state.tokens.remove(&token).expect("a token"));
        state.tokens.insert(old.clone(), Token { expires_at, ..kept });
        old
    }

    /// Every installation token given out so far stops working, whatever its `expires_at` said.
    pub fn expire_tokens(&self) {
        self.shared.state().tokens.values_mut().for_each(|token| token.expires_at = Timestamp::UNIX_EPOCH);
    }

    /// Every installation token given out so far, for a test that looks for leaks.
    pub fn issued_tokens(&self) -> Vec<String> {
        self.shared.state().tokens.keys().cloned().collect()
    }
}
