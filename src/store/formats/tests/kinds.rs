//! Every kind of JSON that outlives a process. A new column or file of JSON gets a line here.

use agent_build_analysis::brief::{Base, Request, digest};
use agent_build_analysis::proof::{Receipt, Record};
use agent_build_core::{Build, Input};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::conduct;
use super::shape::Shapes;
use super::trace::Tracer;
use crate::config::KeptApp;
use crate::github::Event;
use crate::store::Wake;
use crate::store::formats::{Column, FORMAT, UPGRADES, decode, upgraded};

/// One line of a corpus.
#[derive(Clone, Serialize, Deserialize)]
pub struct Sample {
    /// What the code made of the value.
    pub then: Value,
    pub value: Value,
}

pub struct Kind {
    pub name: &'static str,
    /// `None` for what is not upgraded.
    column: Option<Column>,
    trace: fn(&mut Tracer, &str),
    rewrite: Rewrite,
}

/// Reads a stored text with today's code, and writes it again.
type Rewrite = fn(Option<Column>, &str) -> Result<Sample, String>;

pub const STATE: Kind = kind::<Build>("state", Some(Column::State), |column, text| rewrite(column, text, conduct::of));

pub const INPUT: Kind = kind::<Input>("input", Some(Column::Input), |column, text| {
    rewrite(column, text, |input: &Input| json!({"interrupts": input.interrupts()}))
});

pub const KINDS: [Kind; 9] = [
    STATE,
    INPUT,
    // `run` finds its build again by that digest.
    kind::<Request>("request", Some(Column::Request), |column, text| {
        rewrite(column, text, |request: &Request| json!({"subject": digest(request)}))
    }),
    plain::<Base>("base", Some(Column::Base)),
    plain::<Record>("record", Some(Column::Record)),
    plain::<Event>("event", Some(Column::Event)),
    plain::<Wake>("wake", None),
    kind::<Receipt>("receipt", None, |column, text| {
        rewrite(column, text, |receipt: &Receipt| json!({"comment": receipt.to_comment(str::to_owned)}))
    }),
    plain::<KeptApp>("app", None),
];

impl Kind {
    pub fn open(&self, value: &Value) -> Result<Sample, String> {
        self.open_as(FORMAT, value)
    }

    pub fn open_as(&self, format: usize, value: &Value) -> Result<Sample, String> {
        let is_bare = format == 1 || self.column.is_none();
        let stored = if is_bare { value.clone() } else { json!({"format": format, "value": value}) };
        (self.rewrite)(self.column, &stored.to_string())
    }

    /// With the names that it has today.
    pub fn upgraded(&self, format: usize, value: Value) -> Value {
        match self.column {
            Some(column) => upgraded(&UPGRADES[format - 1..], column, value),
            None => value,
        }
    }
}

const fn kind<T: DeserializeOwned>(name: &'static str, column: Option<Column>, rewrite: Rewrite) -> Kind {
    Kind { name, column, trace: Tracer::add::<T>, rewrite }
}

const fn plain<T: Serialize + DeserializeOwned>(name: &'static str, column: Option<Column>) -> Kind {
    kind::<T>(name, column, |column, text| rewrite(column, text, |_: &T| json!({})))
}

fn rewrite<T: Serialize + DeserializeOwned>(
    column: Option<Column>,
    text: &str,
    then: fn(&T) -> Value,
) -> Result<Sample, String> {
    let read: T = match column {
        Some(column) => decode(column, text)?,
        None => serde_json::from_str(text).map_err(|error| error.to_string())?,
    };
    Ok(Sample { then: then(&read), value: json!(read) })
}

pub fn todays_shapes() -> Shapes {
    let mut tracer = Tracer::default();
    for kind in KINDS {
        (kind.trace)(&mut tracer, kind.name);
    }
    tracer.finish()
}
