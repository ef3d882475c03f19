//! Schemas: what a block may hold. Every description is Markdown.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use serde_json::{Value as Json, json};

use super::proto::terraform::{self as wire, nested_block::Nesting};
use super::value::{Number, Value};

#[derive(Debug, Clone)]
pub struct Schema {
    /// Stored beside each object in state. State from a later version is refused.
    pub version: i64,
    pub block: Block,
}

#[derive(Debug, Clone)]
pub struct Block {
    description: String,
    attributes: BTreeMap<&'static str, Attribute>,
    blocks: BTreeMap<&'static str, (Nesting, Block)>,
}

#[derive(Debug, Clone)]
pub struct Attribute {
    value_type: Type,
    description: String,
    presence: Presence,
    sensitive: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Presence {
    Required,
    Optional,
    Computed,
    OptionalComputed,
}

#[derive(Debug, Clone)]
pub enum Type {
    String,
    Number,
    Bool,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Object(BTreeMap<&'static str, Type>),
}

impl Schema {
    pub fn new(version: i64, block: Block) -> Self {
        Self { version, block }
    }

    pub(super) fn to_wire(&self) -> wire::Schema {
        wire::Schema {
            version: self.version,
            block: Some(self.block.to_wire()),
        }
    }
}

impl Block {
    pub fn new(description: impl Into<String>) -> Self {
        Self {
            description: description.into(),
            attributes: BTreeMap::new(),
            blocks: BTreeMap::new(),
        }
    }

    pub fn attribute(mut self, name: &'static str, attribute: Attribute) -> Self {
        self.attributes.insert(name, attribute);
        self
    }

    /// A block that appears at most once. Its value is an object, or null.
    pub fn single_block(self, name: &'static str, block: Block) -> Self {
        self.nest(name, Nesting::Single, block)
    }

    /// A block that may be repeated, in order. Its value is a list of objects.
    pub fn list_block(self, name: &'static str, block: Block) -> Self {
        self.nest(name, Nesting::List, block)
    }

    /// A block that may be repeated, in no order. Its value is a list of objects.
    pub fn set_block(self, name: &'static str, block: Block) -> Self {
        self.nest(name, Nesting::Set, block)
    }

    /// The names of what a configuration can set.
    #[cfg(test)]
    pub fn settable(&self) -> impl Iterator<Item = &'static str> {
        let attributes = self
            .attributes
            .iter()
            .filter(|(_, it)| it.presence != Presence::Computed);
        attributes
            .map(|(name, _)| name)
            .chain(self.blocks.keys())
            .copied()
    }

    fn nest(mut self, name: &'static str, nesting: Nesting, block: Block) -> Self {
        self.blocks.insert(name, (nesting, block));
        self
    }

    /// Gives `value` exactly this block's attributes, as Terraform demands: missing ones become
    /// null, missing repeated blocks become empty, and others are dropped.
    pub(super) fn conform(&self, value: Value) -> Result<Value> {
        let mut given = match value {
            Value::Null | Value::Unknown => return Ok(value),
            Value::Object(given) => given,
            _ => bail!("expected an object"),
        };
        let mut object = BTreeMap::new();
        for (&name, attribute) in &self.attributes {
            let value = given.remove(name).unwrap_or_default();
            let value = attribute.value_type.conform(value).context(name)?;
            object.insert(name.to_owned(), value);
        }
        for (&name, (nesting, block)) in &self.blocks {
            let value = given.remove(name).unwrap_or_default();
            let value = block.conform_nested(*nesting, value).context(name)?;
            object.insert(name.to_owned(), value);
        }
        Ok(Value::Object(object))
    }

    fn conform_nested(&self, nesting: Nesting, value: Value) -> Result<Value> {
        match (nesting, value) {
            (Nesting::Single, value) | (_, value @ Value::Unknown) => self.conform(value),
            (_, Value::Null) => Ok(Value::List(Vec::new())),
            (_, Value::List(items)) => {
                let items = items.into_iter().map(|item| self.conform(item));
                items.collect::<Result<_>>().map(Value::List)
            }
            _ => bail!("expected a list of blocks"),
        }
    }

    fn to_wire(&self) -> wire::Block {
        let attributes = self.attributes.iter();
        let blocks = self.blocks.iter();
        wire::Block {
            attributes: attributes.map(|(name, it)| it.to_wire(name)).collect(),
            blocks: blocks
                .map(|(&name, (nesting, block))| wire::NestedBlock {
                    name: name.to_owned(),
                    block: Some(block.to_wire()),
                    nesting: (*nesting).into(),
                })
                .collect(),
            description: self.description.clone(),
            description_format: wire::TextFormat::Markdown.into(),
        }
    }
}

impl Attribute {
    pub fn required(value_type: Type, description: impl Into<String>) -> Self {
        Self::new(Presence::Required, value_type, description.into())
    }

    pub fn optional(value_type: Type, description: impl Into<String>) -> Self {
        Self::new(Presence::Optional, value_type, description.into())
    }

    pub fn computed(value_type: Type, description: impl Into<String>) -> Self {
        Self::new(Presence::Computed, value_type, description.into())
    }

    /// The provider chooses the value where the configuration gives none.
    pub fn optional_computed(value_type: Type, description: impl Into<String>) -> Self {
        Self::new(Presence::OptionalComputed, value_type, description.into())
    }

    pub fn sensitive(mut self) -> Self {
        self.sensitive = true;
        self
    }

    fn new(presence: Presence, value_type: Type, description: String) -> Self {
        Self {
            value_type,
            description,
            presence,
            sensitive: false,
        }
    }

    fn to_wire(&self, name: &str) -> wire::Attribute {
        use Presence::{Computed, Optional, OptionalComputed, Required};
        wire::Attribute {
            name: name.to_owned(),
            type_json: self.value_type.to_json().to_string().into_bytes(),
            description: self.description.clone(),
            description_format: wire::TextFormat::Markdown.into(),
            required: self.presence == Required,
            optional: matches!(self.presence, Optional | OptionalComputed),
            computed: matches!(self.presence, Computed | OptionalComputed),
            sensitive: self.sensitive,
        }
    }
}

impl Type {
    pub fn list(element: Type) -> Self {
        Self::List(Box::new(element))
    }

    pub fn set(element: Type) -> Self {
        Self::Set(Box::new(element))
    }

    pub fn map(element: Type) -> Self {
        Self::Map(Box::new(element))
    }

    pub fn object(attributes: impl IntoIterator<Item = (&'static str, Type)>) -> Self {
        Self::Object(attributes.into_iter().collect())
    }

    /// Errors name the type and never the value, which may be a secret.
    fn conform(&self, value: Value) -> Result<Value> {
        match (self, value) {
            (_, value @ (Value::Null | Value::Unknown))
            | (Self::String, value @ Value::String(_))
            | (Self::Number, value @ Value::Number(_))
            | (Self::Bool, value @ Value::Bool(_)) => Ok(value),
            // A number that fits no machine type travels as text.
            (Self::Number, Value::String(text)) if text.parse::<f64>().is_ok() => {
                Ok(Value::Number(Number::from_text(text)))
            }
            (Self::List(element) | Self::Set(element), Value::List(items)) => {
                let items = items.into_iter().map(|item| element.conform(item));
                items.collect::<Result<_>>().map(Value::List)
            }
            (Self::Map(element), Value::Object(entries)) => entries
                .into_iter()
                .map(|(key, value)| Ok((key, element.conform(value)?)))
                .collect::<Result<_>>()
                .map(Value::Object),
            (Self::Object(attributes), Value::Object(mut given)) => attributes
                .iter()
                .map(|(&name, value_type)| {
                    let value = given.remove(name).unwrap_or_default();
                    Ok((name.to_owned(), value_type.conform(value).context(name)?))
                })
                .collect::<Result<_>>()
                .map(Value::Object),
            _ => bail!("expected a value of type {}", self.to_json()),
        }
    }

    fn to_json(&self) -> Json {
        match self {
            Self::String => json!("string"),
            Self::Number => json!("number"),
            Self::Bool => json!("bool"),
            Self::List(element) => json!(["list", element.to_json()]),
            Self::Set(element) => json!(["set", element.to_json()]),
            Self::Map(element) => json!(["map", element.to_json()]),
            Self::Object(attributes) => {
                let attributes = attributes.iter().map(|(&name, it)| (name, it.to_json()));
                json!(["object", attributes.collect::<Json>()])
            }
        }
    }
}
