//! JSON Schemas of settings, for editors. Doc comments on the settings become their descriptions.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::Value;

use super::RepoConfig;
use super::keys::{Context, ImageName, Tools, Update};
use super::mutation::{Keys, Mutation};
use super::values::{Globs, List, Runnable, Switch, Timeout};

pub fn repository_schema() -> Value {
    schema_of::<RepoConfig>("agent-build: a repository's settings")
}

pub fn schema_of<T: JsonSchema>(title: &str) -> Value {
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
#[macro_export]
macro_rules! schemas {
    ($($kind:ident $(<$item:ident>)? => |$generator:pat_param| $schema:tt;)*) => {$(
        impl$(<$item: schemars::JsonSchema>)? schemars::JsonSchema for $kind$(<$item>)? {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($kind).into()
            }

            fn schema_id() -> std::borrow::Cow<'static, str> {
                std::any::type_name::<Self>().into()
            }

            fn json_schema($generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!($schema)
            }
        }
    )*};
}

schemas! {
    List<T> => |all| {"anyOf": [all.subschema_for::<T>(), all.subschema_for::<Vec<T>>()]};
    Runnable<T> => |all| {"anyOf": [{"type": ["string", "boolean"]}, all.subschema_for::<T>()]};
    Globs => |_| {"type": ["string", "array"], "items": {"type": "string"}};
    Tools => |_| {"type": "object", "additionalProperties": {"type": ["string", "number", "null"]}};
    ImageName => |_| {"type": "string", "examples": ["debian:13", "none"]};
    Switch => |_| {"enum": [true, false, "auto", "on", "off"]};
    Timeout => |_| {"type": ["string", "integer"], "examples": [90, "20m"]};
    Mutation => |all| {"anyOf": [{"enum": ["auto", "off", true, false]}, all.subschema_for::<Keys>()]};
    Update => |_| {"enum": ["on_request", "conflict", "always"]};
    Context => |_| {"enum": ["continue", "reset"]};
}
