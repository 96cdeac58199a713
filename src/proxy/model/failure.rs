//! Failed model calls: what a provider's error means, and our own errors in each provider's shape.

use std::time::Duration;

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::{HeaderMap, StatusCode};
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use serde_json::{Value, json};

use super::Provider;
use crate::proxy::CallFailure;

const MAX_MESSAGE_CHARS: usize = 500;
const MAX_RETRY_AFTER: Duration = Duration::from_secs(24 * 60 * 60);
/// No wait mends these, though most come as a 429. Gateways put a provider's error into their own message.
const EXHAUSTED_CODES: [&str; 6] = [
    "billing_error",
    "billing_hard_limit_reached",
    "budget_exceeded",
    "credit_balance_exhausted",
    "enforced_spend_limit_reached",
    "insufficient_quota",
];
const EXHAUSTED_PHRASES: [&str; 7] = [
    "api usage limits",
    "budget has been exceeded",
    "credit balance is too low",
    // OpenAI's, bare and from LiteLLM. Google starts a passing rate limit with the same words, and goes on otherwise.
    "check your plan and billing details. for more information on this error, read the docs",
    "openaiexception - you exceeded your current quota",
    // One request is larger than the account's tokens for a whole minute.
    "request too large for",
    "your account is not active",
];
const PASSING_CODES: [&str; 6] = [
    "overloaded_error",
    "rate_limit_error",
    "rate_limit_exceeded",
    "server_is_overloaded",
    "slow_down",
    "usage_limit_reached",
];
/// They blame the request. That tells something inside a stream, whose status was 200.
const REQUEST_CODES: [&str; 4] =
    ["context_length_exceeded", "exceed_context_size_error", "invalid_prompt", "invalid_request_error"];

/// `body` is an error's body, or with a status of success the data of an error event. It is already redacted.
pub fn classify(status: StatusCode, headers: &HeaderMap, body: &str) -> CallFailure {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let error =
        [&json["error"], &json["response"]["error"]].into_iter().find(|error| !error.is_null()).unwrap_or(&json);
    let said = error["message"].as_str().or(error.as_str()).unwrap_or(body);

    let codes = [&error["type"], &error["code"], &error["details"]["error_code"]].map(Value::as_str);
    let has_code = |known: &[&str]| codes.iter().flatten().any(|code| known.contains(code));
    let lower_case = said.to_lowercase();
    let has_phrase = EXHAUSTED_PHRASES.iter().chain(&EXHAUSTED_CODES).any(|phrase| lower_case.contains(phrase));
    let is_passing = match status.as_u16() {
        _ if has_code(&PASSING_CODES) => true,
        200..300 => !has_code(&REQUEST_CODES),
        501 | 505 => false,
        status => matches!(status, 408 | 409 | 429 | 500..),
    };
    let (status, message) = (status.as_u16(), one_line(said));
    if status == 402 || has_code(&EXHAUSTED_CODES) || has_phrase {
        CallFailure::Exhausted { status, message }
    } else if is_passing {
        CallFailure::Passing { status, message, retry_after: retry_after(headers, Timestamp::now()) }
    } else {
        CallFailure::Refused { status, message }
    }
}

pub fn refused(status: StatusCode, message: &str) -> CallFailure {
    CallFailure::Refused { status: status.as_u16(), message: one_line(message) }
}

fn one_line(message: &str) -> String {
    let words: Vec<_> =
        message.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty()).collect();
    words.join(" ").chars().take(MAX_MESSAGE_CHARS).collect()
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

    fn classified(status: u16, body: &str) -> CallFailure {
        classify(StatusCode::from_u16(status).unwrap(), &HeaderMap::new(), body)
    }

    #[test]
    fn limits_overload_and_the_providers_own_faults_pass() {
        for (status, body) in [
            (408, ""),
            (429, "slow down"),
            (429, r#"{"error": {"message": "You exceeded your current quota.", "status": "RESOURCE_EXHAUSTED"}}"#),
            (500, r#"{"error": {"type": "api_error"}}"#),
            (502, "<html>"),
            (529, "{}"),
            (200, r#"{"type": "error", "error": {"type": "overloaded_error"}}"#),
            (200, r#"{"type": "error", "code": "rate_limit_exceeded"}"#),
            (200, r#"{"type": "response.failed", "response": {"error": {"code": "server_error"}}}"#),
        ] {
            assert!(matches!(classified(status, body), CallFailure::Passing { .. }), "{status} {body}");
        }
    }

    #[test]
    fn no_credit_and_a_spent_allowance_do_not_pass_whatever_their_status() {
        for (status, body) in [
            (402, ""),
            (400, r#"{"error": {"message": "Your credit balance is too low."}}"#),
            (400, r#"{"error": {"message": "You have reached your specified API usage limits."}}"#),
            (
                429,
                r#"{"error": {"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}}}"#,
            ),
            (429, r#"{"error": {"code": "insufficient_quota"}}"#),
            (429, r#"{"error": {"message": "RateLimitError: {\"error_code\":\"enforced_spend_limit_reached\"}"}}"#),
            (429, r#"{"error": {"code": "rate_limit_exceeded", "message": "Request too large for gpt-4.1"}}"#),
            (200, r#"{"type": "response.failed", "response": {"error": {"code": "insufficient_quota"}}}"#),
        ] {
            assert!(matches!(classified(status, body), CallFailure::Exhausted { .. }), "{status} {body}");
        }
    }

    #[test]
    fn any_other_error_keeps_its_message_on_one_short_line() {
        let refused = |status, message: &str| CallFailure::Refused { status, message: message.to_owned() };
        assert_eq!(classified(404, r#"{"error": {"message": "no such\nmodel"}}"#), refused(404, "no such model"));
        assert_eq!(classified(501, &"é".repeat(9000)), refused(501, &"é".repeat(MAX_MESSAGE_CHARS)));
        let too_long = r#"{"error": {"code": "context_length_exceeded", "message": "Too long"}}"#;
        assert_eq!(classified(200, too_long), refused(200, "Too long"));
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
