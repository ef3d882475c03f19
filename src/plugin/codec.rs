//! Values to and from their two wire forms, MessagePack and JSON.

use anyhow::{Context, Result, bail};
use regex_lite::Regex;
use rmpv::Value as Packed;

use super::proto::terraform::DynamicValue;
use super::schema::Block;
use super::value::{Number, Value};

pub fn decode(block: &Block, dynamic: Option<&DynamicValue>) -> Result<Value> {
    match dynamic {
        Some(DynamicValue { msgpack, .. }) if !msgpack.is_empty() => {
            block.conform(unpack(rmpv::decode::read_value(&mut msgpack.as_slice())?)?)
        }
        Some(DynamicValue { json, .. }) if !json.is_empty() => decode_json(block, json),
        _ => Ok(Value::Null),
    }
}

pub fn decode_json(block: &Block, json: &[u8]) -> Result<Value> {
    let json = quote_numbers(str::from_utf8(json)?)?;
    block.conform(Value::from_json(serde_json::from_str(&json)?))
}

pub fn encode(block: &Block, value: Value) -> Result<DynamicValue> {
    let mut msgpack = Vec::new();
    rmpv::encode::write_value(&mut msgpack, &pack(block.conform(value)?))?;
    Ok(DynamicValue {
        msgpack,
        json: Vec::new(),
    })
}

/// serde_json would round numbers to 64 bits. As strings they keep every digit, and the schema
/// turns them back.
fn quote_numbers(json: &str) -> Result<String> {
    let string_or_number = Regex::new(r#""((?:[^"\\]|\\.)*)"|(-?\d[\d.eE+-]*)"#)?;
    Ok(string_or_number.replace_all(json, r#""$1$2""#).into_owned())
}

fn unpack(packed: Packed) -> Result<Value> {
    Ok(match packed {
        Packed::Nil => Value::Null,
        // Every MessagePack extension is an unknown value. They differ only in hints about it, which are not needed.
        Packed::Ext(..) => Value::Unknown,
        Packed::Boolean(flag) => Value::Bool(flag),
        Packed::Integer(number) => Value::Number(Number::from_text(number.to_string())),
        Packed::F32(number) => Value::Number(Number::Float(number.into())),
        Packed::F64(number) => Value::Number(Number::Float(number)),
        Packed::String(text) => Value::String(text.into_str().context("a string is not UTF-8")?),
        Packed::Binary(_) => bail!("values of dynamic type are not supported"),
        Packed::Array(items) => Value::List(items.into_iter().map(unpack).collect::<Result<_>>()?),
        Packed::Map(entries) => Value::Object(
            entries
                .into_iter()
                .map(|(key, value)| {
                    let key = key.as_str().context("a key is not a string")?;
                    Ok((key.to_owned(), unpack(value)?))
                })
                .collect::<Result<_>>()?,
        ),
    })
}

fn pack(value: Value) -> Packed {
    match value {
        Value::Null => Packed::Nil,
        Value::Unknown => Packed::Ext(0, vec![0]),
        Value::Bool(flag) => flag.into(),
        Value::Number(Number::Integer(number)) => number.into(),
        Value::Number(Number::Float(number)) => number.into(),
        Value::Number(Number::Decimal(text)) | Value::String(text) => text.into(),
        Value::List(items) => Packed::Array(items.into_iter().map(pack).collect()),
        Value::Object(attributes) => Packed::Map(
            attributes
                .into_iter()
                .map(|(name, value)| (name.into(), pack(value)))
                .collect(),
        ),
    }
}
