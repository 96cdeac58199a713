//! JSON Schemas of the two settings files, for editors. Doc comments on the settings become their descriptions.

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use super::mutation::{Keys, Mutation};
use super::values::{List, Runnable, Switch, Timeout};
use super::{Context, Globs, PublicUrl, RepoConfig, Settings, Update};
use crate::build::Role;
use crate::money::Usd;
use crate::proxy::HostPattern;

pub fn operator_schema() -> Value {
    let mut schema = schema_of::<Settings>("agent-build: the operator's settings");
    // It differs from one account to the next.
    schema["properties"]["data_dir"].as_object_mut().map(|key| key.shift_remove("default"));
    schema
}

pub fn repository_schema() -> Value {
    schema_of::<RepoConfig>("agent-build: a repository's settings")
}

fn schema_of<T: JsonSchema>(title: &str) -> Value {
    let drop_empty_default = RecursiveTransform(|schema: &mut Schema| {
        if matches!(schema.get("default"), Some(Value::Null | Value::Object(_))) {
            schema.remove("default");
        }
    });
    let generator = SchemaSettings::draft07().with_transform(drop_empty_default).into_generator();
    let mut schema = generator.into_root_schema_for::<T>().to_value();
    schema["title"] = title.into();
    schema
}

/// For the types that are read by code of their own. A schema has each one's usual spellings.
macro_rules! schemas {
    ($($kind:ident $(<$item:ident>)? => |$generator:pat_param| $schema:tt;)*) => {$(
        impl$(<$item: JsonSchema>)? JsonSchema for $kind$(<$item>)? {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                stringify!($kind).into()
            }

            fn schema_id() -> Cow<'static, str> {
                std::any::type_name::<Self>().into()
            }

            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    )*};
}

schemas! {
    List<T> => |all| {"anyOf": [all.subschema_for::<T>(), all.subschema_for::<Vec<T>>()]};
    Runnable<T> => |all| {"anyOf": [{"type": ["string", "boolean"]}, all.subschema_for::<T>()]};
    Globs => |_| {"type": ["string", "array"], "items": {"type": "string"}};
    Switch => |_| {"enum": [true, false, "auto", "on", "off"]};
    Timeout => |_| {"type": ["string", "integer"], "examples": [90, "20m"]};
    Mutation => |all| {"anyOf": [{"enum": ["auto", "off", true, false]}, all.subschema_for::<Keys>()]};
    Update => |_| {"enum": ["on_request", "conflict", "always"]};
    Context => |_| {"enum": ["continue", "reset"]};
    Usd => |_| {"type": "number", "minimum": 0};
    PublicUrl => |_| {"type": "string", "pattern": "^https?://"};
    HostPattern => |_| {"type": "string"};
}

pub(super) fn prompts(_: &mut SchemaGenerator) -> Schema {
    let roles: BTreeMap<String, Value> = Role::ALL.map(|role| (role.to_string(), json!({"type": "string"}))).into();
    json_schema!({"type": ["object", "null"], "properties": roles, "additionalProperties": false})
}

pub(super) fn variables(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": ["object", "null"], "additionalProperties": {"type": ["string", "number", "boolean"]}})
}
