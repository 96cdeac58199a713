//! Submodules come from the repository's own host, with a token that opens only this repository and public ones.
//! For a local checkout they come from its own working copies. The controller follows no other URL.

use std::collections::{HashMap, VecDeque};
use std::path::Path;

use agent_build_analysis::brief::{PinnedPath, SubmodulesAndLfs};
use agent_build_core::TreeId;
use anyhow::Result;
use url::Url;

use super::Outage;
use crate::git::command::fields;
use crate::git::{Mirror, Remote, packs, submodules_and_lfs};

const MAX_SUBMODULES: usize = 200;

/// How git says that a repository or a commit is private or gone.
const REFUSALS: [&str; 6] =
    ["not found", "not our ref", "error: 403", "error: 404", "Authentication failed", "could not read Username"];

pub async fn attach_submodules(
    mirror: &Mirror,
    remote: &Remote,
    tree: &TreeId,
    found: &mut SubmodulesAndLfs,
) -> Result<()> {
    let mut parents = VecDeque::from([(String::new(), tree.0.clone(), remote.url.clone())]);
    while let Some((prefix, tree, parent_url)) = parents.pop_front() {
        let urls = submodule_urls(mirror, &tree).await;
        for entry in submodules_and_lfs::listing(mirror, &tree).await? {
            if entry.size.is_some() {
                continue;
            }
            let Some(url) = urls.get(&entry.path) else { continue };
            let path = format!("{prefix}{}", entry.path);
            let source = match remote.is_folder() {
                false => on_same_host(&parent_url, url),
                true => Some(format!("{parent_url}/{}", entry.path)).filter(|dir| Path::new(dir).join(".git").exists()),
            };
            match source {
                Some(url)
                    if found.submodules.len() < MAX_SUBMODULES
                        && fetch_commit(
                            mirror,
                            &Remote { url: url.clone(), token: remote.token.clone() },
                            &entry.id,
                        )
                        .await? =>
                {
                    parents.push_back((format!("{path}/"), entry.id.clone(), url));
                    found.submodules.push(PinnedPath { path, id: entry.id });
                }
                _ => found.missing.push(path),
            }
        }
    }
    Ok(())
}

/// By path.
async fn submodule_urls(mirror: &Mirror, tree: &str) -> HashMap<String, String> {
    let file = format!("{tree}:.gitmodules");
    let listed =
        mirror.git(&["config", "--no-includes", "--null", "--list", "--blob", &file]).bytes().await.unwrap_or_default();
    let settings: HashMap<&str, &str> =
        fields(&listed).filter_map(|line| str::from_utf8(line).ok()?.split_once('\n')).collect();
    let url_of = |(key, path): (&&str, &&str)| {
        let url = settings.get(format!("{}.url", key.strip_suffix(".path")?).as_str())?;
        Some((path.to_string(), url.to_string()))
    };
    settings.iter().filter_map(url_of).collect()
}

async fn fetch_commit(mirror: &Mirror, remote: &Remote, commit: &str) -> Result<bool, Outage> {
    let name = format!("refs/submodules/{commit}");
    let refspec = format!("{commit}:{name}");
    let fetch =
        ["fetch", "--quiet", "--no-tags", "--update-shallow", "--no-write-fetch-head", "--", &remote.url, &refspec];
    if packs::has(mirror, &name).await {
        return Ok(true);
    }
    match mirror.git(&fetch).signed_in(remote).bytes().await {
        Err(error) if !remote.is_folder() && !REFUSALS.iter().any(|words| error.output.contains(words)) => {
            Err(Outage(error.to_string()))
        }
        fetched => Ok(fetched.is_ok()),
    }
}

/// `url` as a URL on the host of `parent`, if that is where it points.
fn on_same_host(parent: &str, url: &str) -> Option<String> {
    let parent = Url::parse(&format!("{parent}/")).ok()?;
    let named = match url.split_once(':') {
        _ if url.starts_with("./") || url.starts_with("../") => parent.join(url).ok()?,
        Some((user_and_host, path)) if !path.starts_with("//") => {
            Url::parse(&format!("ssh://{user_and_host}/{path}")).ok()?
        }
        _ => Url::parse(url).ok()?,
    };
    let mut resolved = parent.clone();
    resolved.set_path(named.path().trim_end_matches('/'));
    named.host_str()?.eq_ignore_ascii_case(parent.host_str()?).then(|| resolved.into())
}

#[cfg(test)]
mod tests {
    use super::on_same_host;

    #[test]
    fn only_urls_on_the_repositorys_own_host_are_followed() {
        let resolved = |url| on_same_host("https://git.example.com/acme/shop.git", url);
        for url in [
            "../lib.git",
            "git@git.example.com:acme/lib.git",
            "ssh://git@git.example.com:22/acme/lib.git",
            "http://GIT.example.com:1/acme/lib.git/",
        ] {
            assert_eq!(resolved(url).as_deref(), Some("https://git.example.com/acme/lib.git"), "{url}");
        }
        for url in [
            "https://example.org/acme/lib.git",
            "file:///srv/lib",
            "/srv/lib",
            "ext::sh -c id",
            "https://git.example.com@example.org/x",
        ] {
            assert_eq!(resolved(url), None, "{url}");
        }
    }
}
