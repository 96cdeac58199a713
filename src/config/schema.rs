//! The JSON Schema of the operator's settings.

use agent_build_analysis::config::schema::schema_of;
use agent_build_analysis::schemas;
use serde_json::Value;

use super::operator::Settings;
use super::public_url::PublicUrl;
use crate::proxy::HostPattern;

pub fn operator_schema() -> Value {
    let mut schema = schema_of::<Settings>("agent-build: the operator's settings");
    // It differs from one account to the next.
    schema["properties"]["data_dir"].as_object_mut().map(|key| key.shift_remove("default"));
    schema
}

schemas! {
    PublicUrl => |_| {"type": "string", "pattern": "^https?://"};
    HostPattern => |_| {"type": "string"};
}
