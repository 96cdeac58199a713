//! A value is read by the format that it names.

use agent_build_core::Input;
use serde_json::{Value, json};

use crate::store::formats::{Column, FORMAT, Upgrade, decode, decode_after, encode};

#[test]
fn a_value_takes_the_steps_after_its_own_format_in_order() {
    let steps: [Upgrade; 2] =
        [|_, value| *value = json!([value.take(), "to 2"]), |_, value| *value = json!([value.take(), "to 3"])];
    let read = |text| decode_after::<Value>(&steps, Column::State, text).unwrap();

    assert_eq!(read(r#""bare""#), json!([["bare", "to 2"], "to 3"]));
    assert_eq!(read(r#"{"format": 2, "value": "second"}"#), json!(["second", "to 3"]));
    assert_eq!(read(r#"{"format": 3, "value": "third"}"#), json!("third"));
}

#[test]
fn a_newer_format_is_refused_even_where_it_would_parse() {
    let newer = json!({"format": FORMAT + 1, "value": "pause"}).to_string();

    assert_eq!(decode(Column::Input, &encode(&Input::Pause).unwrap()), Ok(Input::Pause));
    assert_eq!(
        decode::<Input>(Column::Input, &newer),
        Err(format!("its input has format {}, written by a newer agent-build", FORMAT + 1))
    );
}
