//! Failed model calls: what a provider's error means, and our own errors in each provider's shape.

use std::time::Duration;

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::{HeaderMap, StatusCode};
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use serde_json::{Value, json};

use super::Provider;
use crate::proxy::Trouble;

const MAX_MESSAGE_CHARS: usize = 500;
const MAX_RETRY_AFTER: Duration = Duration::from_secs(24 * 60 * 60);
const QUOTA_STATUSES: [u16; 4] = [402, 429, 503, 529];
const QUOTA_CODES: [&str; 9] = [
    "billing_error",
    "billing_hard_limit_reached",
    "insufficient_quota",
    "overloaded_error",
    "rate_limit_error",
    "rate_limit_exceeded",
    "server_is_overloaded",
    "slow_down",
    "usage_limit_reached",
];
const QUOTA_PHRASES: [&str; 2] = ["credit balance is too low", "usage limit"];

/// `body` is an error's body or the data of an error event, already redacted.
pub fn classify(status: StatusCode, headers: &HeaderMap, body: &str) -> Trouble {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let error =
        [&json["error"], &json["response"]["error"]].into_iter().find(|error| !error.is_null()).unwrap_or(&json);
    let message = error["message"].as_str().or(error.as_str()).unwrap_or(body);

    let has_quota_code =
        ["type", "code"].iter().filter_map(|key| error[key].as_str()).any(|code| QUOTA_CODES.contains(&code));
    let lower_case = message.to_lowercase();
    let has_quota_phrase = QUOTA_PHRASES.iter().any(|phrase| lower_case.contains(phrase));
    if QUOTA_STATUSES.contains(&status.as_u16()) || has_quota_code || has_quota_phrase {
        return Trouble::Quota { retry_after: retry_after(headers, Timestamp::now()) };
    }
    refused(status, message)
}

pub fn refused(status: StatusCode, message: &str) -> Trouble {
    let words: Vec<_> =
        message.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty()).collect();
    Trouble::Refused { status: status.as_u16(), message: words.join(" ").chars().take(MAX_MESSAGE_CHARS).collect() }
}

fn retry_after(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let text = |name| headers.get(name)?.to_str().ok();
    let number = |name| text(name)?.parse::<f64>().ok();
    let until_date =
        || Some(DateTimeParser::new().parse_timestamp(text("retry-after")?).ok()?.duration_since(now).as_secs_f64());
    let seconds =
        number("retry-after-ms").map(|ms| ms / 1000.0).or_else(|| number("retry-after")).or_else(until_date)?;
    Some(Duration::try_from_secs_f64(seconds).ok()?.min(MAX_RETRY_AFTER))
}

/// The answer on which each provider's clients stop at once.
pub fn give_up(provider: Provider, why: &str) -> Response {
    let status = match provider {
        Provider::Anthropic => StatusCode::PAYMENT_REQUIRED,
        Provider::OpenAi => StatusCode::TOO_MANY_REQUESTS,
    };
    reply(provider, status, why)
}

pub fn reply(provider: Provider, status: StatusCode, message: &str) -> Response {
    let kind = match status.as_u16() {
        401 => "authentication_error",
        402 => "billing_error",
        403 => "permission_error",
        404 => "not_found_error",
        413 => "request_too_large",
        429 => "insufficient_quota",
        500.. => "api_error",
        _ => "invalid_request_error",
    };
    let message = format!("agent-build: {message}");
    let body = match provider {
        Provider::Anthropic => json!({"type": "error", "error": {"type": kind, "message": message}}),
        Provider::OpenAi => json!({"error": {"type": kind, "code": kind, "message": message}}),
    };
    (status, [("x-should-retry", status.is_server_error().to_string())], Json(body)).into_response()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trouble(status: u16, body: &str) -> Trouble {
        classify(StatusCode::from_u16(status).unwrap(), &HeaderMap::new(), body)
    }

    #[test]
    fn limits_credit_and_overload_are_quota() {
        for (status, body) in [
            (402, ""),
            (429, "slow down"),
            (503, "<html>"),
            (529, "{}"),
            (400, r#"{"error": {"message": "Your credit balance is too low."}}"#),
            (400, r#"{"error": {"message": "You have reached your API usage limits."}}"#),
            (403, r#"{"error": {"code": "insufficient_quota"}}"#),
            (502, r#"{"type": "error", "error": {"type": "overloaded_error"}}"#),
            (502, r#"{"type": "error", "code": "rate_limit_exceeded"}"#),
            (502, r#"{"type": "response.failed", "response": {"error": {"code": "server_is_overloaded"}}}"#),
        ] {
            assert_eq!(trouble(status, body), Trouble::Quota { retry_after: None }, "{status} {body}");
        }
    }

    #[test]
    fn any_other_error_keeps_its_message_on_one_short_line() {
        let refused = |status, message: &str| Trouble::Refused { status, message: message.to_owned() };
        assert_eq!(trouble(404, r#"{"error": {"message": "no such\nmodel"}}"#), refused(404, "no such model"));
        assert_eq!(trouble(500, &"é".repeat(9000)), refused(500, &"é".repeat(MAX_MESSAGE_CHARS)));
    }

    #[test]
    fn the_wait_is_read_as_seconds_milliseconds_or_a_date() {
        let now = "2026-01-01T00:00:00Z".parse().unwrap();
        for (name, value, seconds) in [
            ("retry-after", "30", Some(30)),
            ("retry-after-ms", "2000", Some(2)),
            ("retry-after", "Thu, 01 Jan 2026 00:01:00 GMT", Some(60)),
            ("retry-after", "99999999999", Some(86_400)),
            ("retry-after", "-1", None),
            ("retry-after", "NaN", None),
        ] {
            let headers = HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]);
            assert_eq!(retry_after(&headers, now), seconds.map(Duration::from_secs), "{value}");
        }
    }
}
