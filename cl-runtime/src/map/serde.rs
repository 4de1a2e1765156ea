//! A map is saved as `{"properties": ..., "errors": ...}`. An absent key is unsupported, unless
//! there is also `"partial": true`.

use std::fmt;

use indexmap::IndexMap;
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Entry, PropertyMap};
use crate::error::Error;
use crate::types::{Plain, Value};

#[derive(Serialize, Deserialize)]
#[serde(bound(deserialize = "K: Deserialize<'de> + Eq + std::hash::Hash, V: Deserialize<'de>"))]
#[serde(expecting = "an object with \"properties\" and \"errors\"")]
struct Saved<K, V> {
    properties: IndexMap<K, V>,
    #[serde(default)]
    errors: IndexMap<K, String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    partial: bool,
}

impl Serialize for PropertyMap {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (properties, errors) = (self.values().collect(), self.brief_errors());
        Saved { properties, errors, partial: self.is_partial }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for PropertyMap {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Saved::<String, Value> { properties, errors, partial } =
            Saved::deserialize(deserializer)?;
        if let Some(key) = errors.keys().find(|key| properties.contains_key(*key)) {
            return Err(de::Error::custom(format_args!("{key:?} has both a value and an error")));
        }
        let values = properties.into_iter().map(|(key, value)| (key, Entry::Value(value)));
        let errors = errors.into_iter().map(|(key, text)| (key, Entry::Error(Error::Other(text))));
        Ok(Self { is_partial: partial, ..values.chain(errors).collect() })
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.plain() {
            Plain::Null => serializer.serialize_unit(),
            Plain::Bool(value) => serializer.serialize_bool(value),
            Plain::Unsigned(number) => serializer.serialize_u64(number),
            Plain::Negative(number) => serializer.serialize_i64(number),
            Plain::Float(number) => serializer.serialize_f64(number),
            Plain::Text(text) => serializer.serialize_str(&text),
            Plain::List(items) => serializer.collect_seq(items.iter()),
            Plain::Record(fields) => {
                serializer.collect_map(fields.iter().map(|(name, value)| (name, value)))
            }
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a property's value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let items = std::iter::from_fn(|| items.next_element().transpose());
        items.collect::<Result<_, _>>().map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Value, A::Error> {
        let fields = std::iter::from_fn(|| fields.next_entry().transpose());
        fields.collect::<Result<_, _>>().map(Value::Record)
    }
}
