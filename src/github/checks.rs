//! Check runs on a commit.

use agent_build_core::CommitId;
use agent_build_report::{Annotation, CheckRun};
use http::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Answer;
use super::ci::Ci;

pub(super) const NAME: &str = "agent-build";

impl Ci<'_> {
    /// `key` tells ours from another's of the same name.
    pub async fn has_check_run(self, commit: &CommitId, key: &str) -> Answer<bool> {
        #[derive(Deserialize)]
        struct Page {
            check_runs: Vec<Listed>,
        }
        #[derive(Deserialize)]
        struct Listed {
            external_id: Option<String>,
        }
        let page: Page = self.repo.get(&format!("/commits/{commit}/check-runs?check_name={NAME}&per_page=100")).await?;
        Ok(page.check_runs.iter().any(|run| run.external_id.as_deref() == Some(key)))
    }

    pub async fn add_check_run(self, commit: &CommitId, key: &str, run: &CheckRun) -> Answer<()> {
        let annotation = |one: &Annotation| {
            let level = if one.is_warning { "warning" } else { "notice" };
            json!({
                "path": one.path, "start_line": one.line, "end_line": one.line,
                "annotation_level": level, "title": one.title, "message": one.message,
            })
        };
        let annotations: Vec<Value> = run.annotations.iter().map(annotation).collect();
        let request = json!({
            "name": NAME, "head_sha": commit, "external_id": key, "status": "completed",
            "conclusion": run.conclusion,
            "output": {"title": run.title, "summary": run.summary, "annotations": annotations},
        });
        self.repo.call(Method::POST, "/check-runs", Some(request)).await.map(drop)
    }
}
