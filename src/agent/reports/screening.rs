//! Takes secrets out of a report before anything is stored or shown.

use agent_build_analysis::secrets::Redactor;
use serde_json::Value;

/// What is run, or names files to act on, and so must stay as it is written. It is redacted where it is shown.
const VERBATIM: [&str; 7] =
    ["tests.command", "tests.path", "commits.paths", "findings.repro", "tasks.check", "tasks.files", "tasks.modifies"];

/// Also drops each null, as an absent key: providers with strict schemas cannot leave one out.
pub fn screen(report: &mut Value, redactor: &Redactor) -> Result<(), String> {
    screen_field("", report, redactor)
}

fn screen_field(field: &str, value: &mut Value, redactor: &Redactor) -> Result<(), String> {
    match value {
        Value::String(text) if !VERBATIM.contains(&field) => *text = redactor.redact(text),
        Value::String(text) if redactor.knows_secret_in(text) => {
            return Err(format!("`{field}` holds one of the operator's secrets. Use its variable, never its value."));
        }
        Value::Array(items) => {
            for item in items {
                screen_field(field, item, redactor)?;
            }
        }
        Value::Object(fields) => {
            fields.retain(|_, inner| !inner.is_null());
            for (key, inner) in fields {
                let field = if field.is_empty() { key.clone() } else { format!("{field}.{key}") };
                screen_field(&field, inner, redactor)?;
            }
        }
        _ => {}
    }
    Ok(())
}
