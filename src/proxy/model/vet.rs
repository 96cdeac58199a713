//! Refuses model requests that would escape metering, or use the provider as a way onto the network.

use serde_json::{Map, Value, json};

use super::endpoint::Endpoint;
use super::is_model_name;
use crate::proxy::names;

/// A parsed value takes far more memory than its text. serde_json itself limits nesting to 128.
const MAX_VALUES: usize = 500_000;
/// An image or encrypted reasoning has far fewer tokens than its length suggests.
const MAX_COUNTED_BLOB_BYTES: usize = 8 * 1024;

const PROVIDER_SIDE_OPTIONS: [&str; 6] =
    ["background", "container", "mcp_servers", "plugins", "prompt", "web_search_options"];
const STANDARD_SPEEDS: [&str; 5] = ["auto", "default", "flex", "standard", "standard_only"];
/// Tools that the client runs, and ways to group or find such tools. Any type not known to be one is refused.
const CLIENT_TOOLS: [&str; 16] = [
    "apply_patch",
    "bash",
    "computer",
    "computer_use_preview",
    "custom",
    "function",
    "local_shell",
    "memory",
    "namespace",
    "shell",
    "text_editor",
    "tool_definition",
    "tool_reference",
    "tool_search",
    "tool_search_tool_bm25",
    "tool_search_tool_regex",
];
/// The client's own data, in which the provider acts on no key.
const FREE_FORM: [&str; 8] = [
    "arguments",
    "client_metadata",
    "input_examples",
    "input_schema",
    "metadata",
    "output_schema",
    "parameters",
    "schema",
];

#[derive(Debug)]
pub struct Vetted {
    pub model: String,
    /// Written anew from what was checked, so that a repeated key cannot show the provider something else.
    pub body: Vec<u8>,
    /// The size of the prompt's text, for an estimate.
    pub prompt_bytes: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    #[error("the request is not a JSON object: {0}")]
    NotJson(#[from] serde_json::Error),
    #[error("the request has more than {MAX_VALUES} JSON values")]
    TooManyValues,
    #[error("the request needs a `model` of at most 200 plain characters")]
    NoModel,
    #[error("`{0}` is not allowed: it runs on the provider's side, past the sandbox's metering and network rules")]
    ProviderSide(String),
    #[error("this `{0}` is not allowed: only the standard speed has a known price")]
    Premium(&'static str),
    #[error("images and documents must be sent inline, not as a URL or a stored file")]
    RemoteContent,
}

pub fn vet(endpoint: Endpoint, body: &[u8], wants_bare_names: bool) -> Result<Vetted, RequestError> {
    if body.len() >= MAX_VALUES && count_values(body) > MAX_VALUES {
        return Err(RequestError::TooManyValues);
    }
    let mut request: Map<String, Value> = serde_json::from_slice(body)?;
    let model = request.get("model").and_then(Value::as_str).filter(|name| is_model_name(name));
    let model = model.ok_or(RequestError::NoModel)?;
    let model = if wants_bare_names { names::without_provider(model) } else { model }.to_owned();
    request.insert("model".to_owned(), model.as_str().into());
    if model.to_lowercase().split(['-', ':']).any(|word| matches!(word, "search" | "online")) {
        return Err(RequestError::ProviderSide(model));
    }
    check_options(&request)?;
    let mut blob_bytes = 0;
    check_object(&request, &mut blob_bytes)?;

    if endpoint == Endpoint::ChatCompletions && request.get("stream").is_some_and(is_set) {
        match request.get_mut("stream_options") {
            Some(Value::Object(options)) => options.insert("include_usage".to_owned(), true.into()),
            _ => request.insert("stream_options".to_owned(), json!({"include_usage": true})),
        };
    }
    let body = serde_json::to_vec(&request)?;
    Ok(Vetted { model, prompt_bytes: body.len().saturating_sub(blob_bytes), body })
}

/// An upper bound that needs no parse: every value but the first follows one of `[{,` outside a string.
fn count_values(json: &[u8]) -> usize {
    let (mut count, mut in_string, mut bytes) = (1, false, json.iter());
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => _ = bytes.next(),
            b'[' | b'{' | b',' if !in_string => count += 1,
            _ => {}
        }
    }
    count
}

fn is_set(value: &Value) -> bool {
    !matches!(value, Value::Null | Value::Bool(false)) && value.as_array().is_none_or(|items| !items.is_empty())
}

fn check_options(request: &Map<String, Value>) -> Result<(), RequestError> {
    let option = |name: &str| request.get(name).filter(|value| is_set(value));
    if let Some(name) = PROVIDER_SIDE_OPTIONS.into_iter().find(|name| option(name).is_some()) {
        return Err(RequestError::ProviderSide(name.to_owned()));
    }
    let is_premium = |value: &Value| !value.as_str().is_some_and(|speed| STANDARD_SPEEDS.contains(&speed));
    match ["service_tier", "speed"].into_iter().find(|name| option(name).is_some_and(is_premium)) {
        Some(name) => Err(RequestError::Premium(name)),
        None => Ok(()),
    }
}

/// Looks at every depth, because tools and content can also arrive in the middle of a conversation.
fn check_object(object: &Map<String, Value>, blob_bytes: &mut usize) -> Result<(), RequestError> {
    let is_tool_use = object.get("type").is_some_and(|kind| kind == "tool_use");
    for (key, value) in object.iter().filter(|(_, value)| !value.is_null()) {
        match key.as_str() {
            "input" if is_tool_use => continue,
            key if FREE_FORM.contains(&key) => continue,
            "tools" => value.as_array().into_iter().flatten().try_for_each(check_tool)?,
            "tool" | "definition" => check_tool(value)?,
            "source" if matches!(value["type"].as_str(), Some("url" | "file")) => {
                return Err(RequestError::RemoteContent);
            }
            "file_id" => return Err(RequestError::RemoteContent),
            "data" | "encrypted_content" | "file_data" | "signature" => *blob_bytes += uncounted_bytes(value),
            key if key.ends_with("_url") => {
                let url = value.get("url").unwrap_or(value);
                if !url.as_str().is_some_and(|url| url.starts_with("data:")) {
                    return Err(RequestError::RemoteContent);
                }
                *blob_bytes += uncounted_bytes(url);
            }
            _ => {}
        }
        check_value(value, blob_bytes)?;
    }
    Ok(())
}

fn check_value(value: &Value, blob_bytes: &mut usize) -> Result<(), RequestError> {
    match value {
        Value::Object(object) => check_object(object, blob_bytes),
        Value::Array(items) => items.iter().try_for_each(|item| check_value(item, blob_bytes)),
        _ => Ok(()),
    }
}

fn check_tool(tool: &Value) -> Result<(), RequestError> {
    let Some(kind) = tool["type"].as_str() else { return Ok(()) };
    let undated = kind.rsplit_once('_').filter(|(_, date)| date.parse::<u32>().is_ok()).map_or(kind, |(name, _)| name);
    let is_hosted_shell = undated == "shell" && tool["environment"]["type"] != "local";
    if CLIENT_TOOLS.contains(&undated) && !is_hosted_shell {
        return Ok(());
    }
    Err(RequestError::ProviderSide(kind.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').take(64).collect()))
}

fn uncounted_bytes(blob: &Value) -> usize {
    blob.as_str().map_or(0, |blob| blob.len().saturating_sub(MAX_COUNTED_BLOB_BYTES))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn vet_with(endpoint: Endpoint, fields: &str) -> Result<Vetted, RequestError> {
        vet(endpoint, format!(r#"{{"model":"m",{fields}}}"#).as_bytes(), false)
    }

    #[test]
    fn work_on_the_providers_side_is_refused_wherever_it_is_asked_for() {
        for fields in [
            r#""background":true"#,
            r#""mcp_servers":[{"name":"x"}]"#,
            r#""web_search_options":{}"#,
            r#""prompt":{"id":"stored"}"#,
            r#""model":"gpt-5-search-api""#,
            r#""tools":[{"type":"web_search_20250305"}]"#,
            r#""tools":[{"name":"Bash"},{"type":"web_fetch_20250910"}]"#,
            r#""tools":[{"type":"code_execution_20250825"}]"#,
            r#""tools":[{"type":"mcp"}]"#,
            r#""tools":[{"type":"invented_next_year"}]"#,
            r#""tools":[{"type":"shell","environment":{"type":"container_auto"}}]"#,
            r#""input":[{"type":"additional_tools","tools":[{"type":"namespace","tools":[{"type":"code_interpreter"}]}]}]"#,
            r#""messages":[{"content":[{"tool":{"type":"tool_definition","definition":{"type":"web_search_20250305"}}}]}]"#,
        ] {
            assert!(matches!(vet_with(Endpoint::Responses, fields), Err(RequestError::ProviderSide(_))), "{fields}");
        }
    }

    #[test]
    fn content_that_the_provider_would_fetch_is_refused() {
        for part in [
            r#"{"type":"image","source":{"type":"url","url":"https://example.com"}}"#,
            r#"{"type":"tool_result","content":[{"type":"document","source":{"type":"url"}}]}"#,
            r#"{"type":"input_image","image_url":"https://example.com"}"#,
            r#"{"type":"image_url","image_url":{"url":"https://example.com"}}"#,
            r#"{"type":"input_file","file_url":"https://example.com"}"#,
            r#"{"type":"input_file","file_id":"file-1"}"#,
        ] {
            let outcome = vet_with(Endpoint::Messages, &format!(r#""messages":[{{"content":[{part}]}}]"#));
            assert!(matches!(outcome, Err(RequestError::RemoteContent)), "{part}");
        }
    }

    #[test]
    fn speeds_with_a_surcharge_are_refused() {
        for fields in [r#""speed":"fast""#, r#""service_tier":"priority""#] {
            assert!(matches!(vet_with(Endpoint::Messages, fields), Err(RequestError::Premium(_))), "{fields}");
        }
    }

    #[test]
    fn ordinary_requests_pass_unchanged() {
        for fields in [
            r#""background":false,"mcp_servers":[],"service_tier":"auto","temperature":0.7"#,
            r#""tools":[{"name":"WebFetch","input_schema":{"properties":{"image_url":{"type":"string"}}}}]"#,
            r#""tools":[{"type":"bash_20250124"},{"type":"tool_search"},{"type":"shell","environment":{"type":"local"}}]"#,
            r#""tools":[{"type":"function","function":{"parameters":{"properties":{"file_id":{}}}}}]"#,
            r#""messages":[{"content":[{"type":"tool_use","input":{"base_url":"https://example.com"}}]}]"#,
            r#""input":[{"content":[{"image_url":"data:image/png;base64,AAAA","file_id":null}]}],"stream":true"#,
        ] {
            let body = vet_with(Endpoint::Responses, fields).unwrap().body;
            assert_eq!(String::from_utf8(body).unwrap(), format!(r#"{{"model":"m",{fields}}}"#));
        }
    }

    #[test]
    fn only_the_checked_value_of_a_repeated_key_is_sent() {
        let vetted = vet_with(Endpoint::Responses, r#""background":true,"background":false"#).unwrap();
        assert_eq!(vetted.body, br#"{"model":"m","background":false}"#);
    }

    #[test]
    fn a_streamed_chat_completion_is_made_to_report_usage() {
        for (fields, expected) in [
            (r#""stream":true"#, json!({"include_usage": true})),
            (r#""stream":true,"stream_options":{"include_usage":false,"x":1}"#, json!({"include_usage": true, "x": 1})),
            (r#""stream":false"#, Value::Null),
        ] {
            let sent: Value =
                serde_json::from_slice(&vet_with(Endpoint::ChatCompletions, fields).unwrap().body).unwrap();
            assert_eq!(sent["stream_options"], expected);
        }
    }

    #[test]
    fn an_inline_image_is_not_counted_as_text() {
        let fields = format!(r#""messages":[{{"source":{{"type":"base64","data":"{}"}}}}]"#, "A".repeat(100_000));
        assert!(vet_with(Endpoint::Messages, &fields).unwrap().prompt_bytes < MAX_COUNTED_BLOB_BYTES + 100);
    }

    #[test]
    fn malformed_and_outsized_requests_are_refused() {
        let error = |body: &str| vet(Endpoint::Messages, body.as_bytes(), false).unwrap_err();
        assert!(matches!(error("[]"), RequestError::NotJson(_)));
        assert!(matches!(error(&r#"{"a":"#.repeat(10_000)), RequestError::NotJson(_)));
        assert!(matches!(error(r#"{"model":"two\nlines"}"#), RequestError::NoModel));
        assert!(matches!(error(&format!(r#"{{"a":[{}0]}}"#, "0,".repeat(MAX_VALUES))), RequestError::TooManyValues));
        assert!(matches!(error(&format!(r#"{{"a":"\"{}"}}"#, ",".repeat(MAX_VALUES))), RequestError::NoModel));
    }
}
