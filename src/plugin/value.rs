//! Terraform's values, any part of which may be null or not yet known.

use std::collections::BTreeMap;

use serde_json::Value as Json;

/// Sets are lists, and maps are objects.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    Unknown,
    Bool(bool),
    Number(Number),
    String(String),
    List(Vec<Value>),
    Object(BTreeMap<String, Value>),
}

/// Terraform's numbers have 512 bits, and it rejects a plan that alters one. So each keeps the
/// form that it came in.
#[derive(Debug, Clone, PartialEq)]
pub enum Number {
    Integer(i64),
    Float(f64),
    Decimal(String),
}

impl Value {
    /// The named attribute, or null if there is none. That of an unknown object is unknown.
    pub fn get(&self, name: &str) -> &Value {
        match self {
            Self::Object(attributes) => attributes.get(name).unwrap_or(&Self::Null),
            Self::Unknown => self,
            _ => &Self::Null,
        }
    }

    /// Sets an attribute. Anything but an object first becomes an empty one.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        let mut attributes = match std::mem::take(self) {
            Self::Object(attributes) => attributes,
            _ => BTreeMap::new(),
        };
        attributes.insert(name.to_owned(), value.into());
        *self = Self::Object(attributes);
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn is_wholly_known(&self) -> bool {
        match self {
            Self::Unknown => false,
            Self::List(items) => items.iter().all(Self::is_wholly_known),
            Self::Object(attributes) => attributes.values().all(Self::is_wholly_known),
            _ => true,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// For reading with serde: unknowns become null, and long numbers are rounded.
    pub fn to_json(&self) -> Json {
        match self {
            Self::Null | Self::Unknown => Json::Null,
            Self::Bool(flag) => Json::from(*flag),
            Self::Number(Number::Integer(number)) => Json::from(*number),
            Self::Number(Number::Float(number)) => Json::from(*number),
            // Out of range, it stays text: null would read as "not set".
            Self::Number(Number::Decimal(text)) => text
                .parse()
                .map_or_else(|_| Json::from(text.as_str()), Json::Number),
            Self::String(text) => Json::from(text.as_str()),
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Object(attributes) => attributes
                .iter()
                .map(|(name, value)| (name.clone(), value.to_json()))
                .collect(),
        }
    }

    pub fn from_json(json: Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(flag) => Self::Bool(flag),
            Json::Number(number) => Self::Number(Number::from_text(number.to_string())),
            Json::String(text) => Self::String(text),
            Json::Array(items) => Self::List(items.into_iter().map(Self::from_json).collect()),
            Json::Object(attributes) => Self::Object(
                attributes
                    .into_iter()
                    .map(|(name, json)| (name, Self::from_json(json)))
                    .collect(),
            ),
        }
    }
}

impl Number {
    pub(super) fn from_text(text: String) -> Self {
        text.parse().map_or(Self::Decimal(text), Self::Integer)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.to_owned())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::String(text)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
