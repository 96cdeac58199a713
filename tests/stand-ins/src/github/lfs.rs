//! Downloads from Git LFS, out of the `lfs/objects` folder of a repository's git directory.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::reply::Reply;
use super::server::Request;

pub const BATCH: &str = "info/lfs/objects/batch";
pub const OBJECT: &str = "info/lfs/objects/";

/// Each download is told to come with the credentials that the batch came with.
pub fn batch(request: &Request, git_dir: &Path) -> Reply {
    let asked: Value = serde_json::from_slice(&request.body).unwrap_or_default();
    if asked["operation"] != "download" || request.header("accept") != Some("application/vnd.git-lfs+json") {
        return Reply::bytes(422, "text/plain", "Only downloads are served.");
    }
    let folder = format!(
        "http://{}{}",
        request.header("host").unwrap_or_default(),
        request.uri.path().trim_end_matches("batch")
    );
    let offer = |object: &Value| {
        let oid = object["oid"].as_str().unwrap_or_default();
        let mut offered = object.clone();
        match file(git_dir, oid) {
            Some(_) => {
                let header = json!({"Authorization": request.header("authorization")});
                offered["actions"] = json!({"download": {"href": format!("{folder}{oid}"), "header": header}});
            }
            None => offered["error"] = json!({"code": 404, "message": "Object does not exist on the server"}),
        }
        offered
    };
    let objects: Vec<Value> = asked["objects"].as_array().into_iter().flatten().map(offer).collect();
    Reply::bytes(200, "application/vnd.git-lfs+json", json!({"objects": objects}).to_string())
}

pub fn object(git_dir: &Path, oid: &str) -> Reply {
    match file(git_dir, oid).and_then(|file| std::fs::read(file).ok()) {
        Some(content) => Reply::bytes(200, "application/octet-stream", content),
        None => Reply::bytes(404, "text/plain", "Not Found"),
    }
}

fn file(git_dir: &Path, oid: &str) -> Option<PathBuf> {
    Some(git_dir.join("lfs/objects").join(oid.get(..2)?).join(oid.get(2..4)?).join(oid)).filter(|file| file.exists())
}
