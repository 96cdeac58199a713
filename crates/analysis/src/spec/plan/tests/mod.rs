mod json;
mod markdown;
mod properties;
mod prose;
mod valid;

use agent_build_core::outline::{TaskId, TaskSpec};

fn task(id: &str, title: &str) -> TaskSpec {
    TaskSpec { id: TaskId(id.into()), title: title.into(), ..TaskSpec::default() }
}

fn added(id: &str, title: &str) -> TaskSpec {
    TaskSpec { source: Some("optimizer".into()), ..task(id, title) }
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, String>, cause: &str) {
    let message = result.unwrap_err();
    assert!(message.contains(cause), "{message:?} lacks {cause:?}");
}
