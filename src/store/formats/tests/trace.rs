//! Finds the shape of a type by answering whatever its `Deserialize` asks for, until each variant has had its turn.

use std::any::type_name;
use std::collections::BTreeMap;

use serde::de::value::StrDeserializer;
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, Error as _, MapAccess, SeqAccess, VariantAccess,
    Visitor,
};
use serde_json::Error;

use super::settings;
use super::shape::{Shape, Shapes};

pub const SOME_URL: &str = "https://builds.example.com";
pub const SOME_TIME: &str = "2026-01-02T03:04:05Z";

#[derive(Default)]
pub struct Tracer {
    /// All of these are keyed by a type's full name in Rust.
    types: BTreeMap<String, Shape>,
    turns: BTreeMap<&'static str, Turns>,
    roots: Vec<(String, String)>,
    open_structs: Vec<&'static str>,
    /// Within a struct that is inside itself. There, all that can be left out is, and nothing is noted.
    is_recursing: bool,
}

struct Turns {
    taken: usize,
    variants: usize,
}

impl Tracer {
    pub fn add<T: DeserializeOwned>(&mut self, stored_as: &str) {
        loop {
            let mut shape = Shape::unit();
            if let Err(error) = T::deserialize(Probe { tracer: self, shape: &mut shape }) {
                panic!("the shape of {:?} in `{stored_as}` cannot be traced: {error}", self.open_structs.last());
            }
            if self.turns.values().all(|turns| turns.taken >= turns.variants) {
                let Shape::See(name) = shape else { panic!("`{stored_as}` is neither a struct nor an enum") };
                return self.roots.push((stored_as.into(), name));
            }
        }
    }

    pub fn finish(self) -> Shapes {
        Shapes::by_path(self.types, self.roots)
    }

    fn fields<'de, V: Visitor<'de>>(&mut self, names: &'static [&str], visitor: V) -> Result<(V::Value, Shape), Error> {
        let mut fields = Fields { tracer: self, names, shapes: BTreeMap::new() };
        let value = visitor.visit_map(&mut fields)?;
        Ok((value, Shape::Struct(fields.shapes)))
    }

    /// How many items a list or a map gets.
    fn length(&self) -> usize {
        usize::from(!self.is_recursing)
    }
}

/// Stands for one value, and leaves its shape in `shape`.
struct Probe<'a> {
    tracer: &'a mut Tracer,
    shape: &'a mut Shape,
}

macro_rules! plain {
    ($($method:ident: $kind:literal, $visit:ident($($value:expr)?);)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            *self.shape = Shape::Plain($kind.into());
            visitor.$visit($($value)?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Error;

    plain! {
        deserialize_unit: "unit", visit_unit();
        deserialize_bool: "bool", visit_bool(true);
        deserialize_u8: "u8", visit_u8(1);
        deserialize_u16: "u16", visit_u16(1);
        deserialize_u32: "u32", visit_u32(1);
        deserialize_u64: "u64", visit_u64(1);
        deserialize_i32: "i32", visit_i32(1);
        deserialize_i64: "i64", visit_i64(1);
        deserialize_f64: "f64", visit_f64(1.0);
        deserialize_string: "text", visit_str("1");
    }

    serde::forward_to_deserialize_any!(i8 i16 f32 char bytes byte_buf unit_struct identifier ignored_any);

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(Error::custom(format!("{} does not say what it reads", type_name::<V::Value>())))
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if type_name::<V::Value>() != type_name::<jiff::Timestamp>() {
            return self.deserialize_string(visitor);
        }
        *self.shape = Shape::Plain("time".into());
        visitor.visit_str(SOME_TIME)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.tracer.is_recursing {
            return visitor.visit_none();
        }
        // It is read as a text, and then checked.
        if type_name::<V::Value>().ends_with("::KeptUrl>") {
            *self.shape = Shape::Option(Shape::Plain("url".into()).into());
            return visitor.visit_some(StrDeserializer::new(SOME_URL));
        }
        let mut inner = Shape::unit();
        let value = visitor.visit_some(Probe { tracer: self.tracer, shape: &mut inner })?;
        *self.shape = Shape::Option(inner.into());
        Ok(value)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let mut items = Items { length: self.tracer.length(), tracer: self.tracer, shapes: Vec::new() };
        let value = visitor.visit_seq(&mut items)?;
        if let [item] = &items.shapes[..] {
            *self.shape = Shape::List(item.clone().into());
        }
        Ok(value)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let mut items = Items { length: 2 * self.tracer.length(), tracer: self.tracer, shapes: Vec::new() };
        let map = visitor.visit_map(&mut items)?;
        if let [key, value] = &items.shapes[..] {
            *self.shape = Shape::Map(key.clone().into(), value.clone().into());
        }
        Ok(map)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Error> {
        let mut items = Items { length, tracer: self.tracer, shapes: Vec::new() };
        let value = visitor.visit_seq(&mut items)?;
        *self.shape = Shape::Tuple(items.shapes);
        Ok(value)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(self, _: &str, length: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_tuple(length, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        short_name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let (tracer, name) = (self.tracer, type_name::<V::Value>());
        *self.shape = Shape::See(name.into());
        if let Some(part) = settings::PARTS.iter().find(|part| part.type_name == name) {
            tracer.types.insert(name.into(), Shape::Settings { part: part.name.into(), schema: part.schema.clone() });
            return part.samples[0].clone().deserialize_struct(short_name, fields, visitor);
        }
        let was_recursing = tracer.is_recursing;
        tracer.is_recursing |= tracer.open_structs.contains(&name);
        tracer.open_structs.push(name);
        let (value, shape) = tracer.fields(fields, visitor)?;
        tracer.open_structs.pop();
        if !tracer.is_recursing {
            tracer.types.insert(name.into(), shape);
        }
        tracer.is_recursing = was_recursing;
        Ok(value)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let (tracer, name, mut held) = (self.tracer, type_name::<V::Value>(), Shape::unit());
        *self.shape = Shape::See(name.into());
        if tracer.is_recursing {
            return visitor.visit_enum(Variant { name: variants[0], probe: Probe { tracer, shape: &mut held } });
        }
        let turns = tracer.turns.entry(name).or_insert(Turns { taken: 0, variants: variants.len() });
        let variant = variants[turns.taken % variants.len()];
        turns.taken += 1;
        let value = visitor.visit_enum(Variant { name: variant, probe: Probe { tracer, shape: &mut held } })?;
        if let Shape::Enum(known) = tracer.types.entry(name.into()).or_insert(Shape::Enum(BTreeMap::new())) {
            known.insert(variant.into(), held);
        }
        Ok(value)
    }
}

/// The items of a list or a tuple, or a map's keys and values in turn.
struct Items<'a> {
    tracer: &'a mut Tracer,
    length: usize,
    shapes: Vec<Shape>,
}

impl<'de> SeqAccess<'de> for Items<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        if self.shapes.len() == self.length {
            return Ok(None);
        }
        let mut shape = Shape::unit();
        let item = seed.deserialize(Probe { tracer: self.tracer, shape: &mut shape })?;
        self.shapes.push(shape);
        Ok(Some(item))
    }
}

impl<'de> MapAccess<'de> for Items<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        self.next_element_seed(seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        self.next_element_seed(seed).map(Option::unwrap)
    }
}

struct Fields<'a> {
    tracer: &'a mut Tracer,
    names: &'static [&'static str],
    shapes: BTreeMap<String, Shape>,
}

impl<'de> MapAccess<'de> for Fields<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        self.names.get(self.shapes.len()).map(|name| seed.deserialize(StrDeserializer::new(name))).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        let mut shape = Shape::unit();
        let value = seed.deserialize(Probe { tracer: self.tracer, shape: &mut shape })?;
        self.shapes.insert(self.names[self.shapes.len()].into(), shape);
        Ok(value)
    }
}

struct Variant<'a> {
    name: &'static str,
    probe: Probe<'a>,
}

impl<'de, 'a> EnumAccess<'de> for Variant<'a> {
    type Error = Error;
    type Variant = Probe<'a>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Probe<'a>), Error> {
        Ok((seed.deserialize(StrDeserializer::<Error>::new(self.name))?, self.probe))
    }
}

impl<'de> VariantAccess<'de> for Probe<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_tuple(length, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: &'static [&'static str], visitor: V) -> Result<V::Value, Error> {
        let (value, shape) = self.tracer.fields(fields, visitor)?;
        *self.shape = shape;
        Ok(value)
    }
}
