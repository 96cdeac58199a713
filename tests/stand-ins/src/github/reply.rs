//! An answer to a request, and GitHub's shapes of error.

use axum::body::Body;
use axum::response::Response;
use serde_json::{Value, json};

use super::caller::Caller;

const DOCS: &str = "https://docs.github.com/rest";

pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub content: Content,
}

pub enum Content {
    Json(Value),
    Bytes(Vec<u8>),
}

impl Reply {
    pub fn json(status: u16, body: Value) -> Self {
        Self { status, headers: Vec::new(), content: Content::Json(body) }
            .header("content-type", "application/json; charset=utf-8")
    }

    pub fn bytes(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: Vec::new(), content: Content::Bytes(body.into()) }.header("content-type", content_type)
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::json(status, json!({"message": message, "documentation_url": DOCS, "status": status.to_string()}))
    }

    pub fn not_found() -> Self {
        Self::error(404, "Not Found")
    }

    pub fn forbidden(caller: &Caller) -> Self {
        match caller {
            Caller::App(_) => Self::error(403, "Resource not accessible by integration"),
            Caller::Person(_) => Self::error(403, "Resource not accessible by personal access token"),
            Caller::Anonymous => Self::error(401, "Requires authentication"),
        }
    }

    pub fn suspended() -> Self {
        Self::error(403, "This installation has been suspended")
    }

    pub fn moved(status: u16, location: &str) -> Self {
        Self::error(status, "Moved Permanently").header("location", location)
    }

    pub fn found(location: &str) -> Self {
        Self::bytes(302, "text/html; charset=utf-8", "").header("location", location)
    }

    /// A 422 that names a field and a code, such as `invalid`.
    pub fn invalid(resource: &str, field: &str, code: &str) -> Self {
        Self::validation_failed(json!({"resource": resource, "field": field, "code": code}))
    }

    /// A 422 whose reason is a sentence inside `errors`.
    pub fn unprocessable(resource: &str, message: &str) -> Self {
        Self::validation_failed(json!({"resource": resource, "code": "custom", "message": message}))
    }

    fn validation_failed(error: Value) -> Self {
        Self::json(
            422,
            json!({"message": "Validation Failed", "errors": [error], "documentation_url": DOCS, "status": "422"}),
        )
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Makes a list one field of `object`.
    pub fn inside(mut self, mut object: Value, field: &str) -> Self {
        if let Content::Json(list) = &mut self.content {
            object[field] = list.take();
            *list = object;
        }
        self
    }

    pub fn into_response(self) -> Response {
        let head = Response::builder().status(self.status);
        let head = self.headers.iter().fold(head, |head, (name, value)| head.header(name, value));
        let body = match self.content {
            Content::Json(json) => Body::from(json.to_string()),
            Content::Bytes(bytes) => Body::from(bytes),
        };
        head.body(body).expect("a valid status and valid headers")
    }
}
