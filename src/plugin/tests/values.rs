use rmpv::Value as Packed;
use serde_json::json;

use crate::plugin::proto::terraform::DynamicValue;
use crate::plugin::{Attribute, Block, Type, Value, codec};

fn block_of(value_type: Type) -> Block {
    Block::new("").attribute("a", Attribute::optional(value_type, ""))
}

/// The MessagePack object `{"a": …}`.
fn object_of(packed: &[u8]) -> DynamicValue {
    DynamicValue {
        msgpack: [b"\x81\xa1a", packed].concat(),
        json: Vec::new(),
    }
}

fn packed(value: impl Into<Packed>) -> Vec<u8> {
    let mut bytes = Vec::new();
    rmpv::encode::write_value(&mut bytes, &value.into()).unwrap();
    bytes
}

#[test]
fn numbers_come_back_exactly_as_sent() {
    let block = block_of(Type::Number);
    for number in [
        packed(0),
        packed(i64::MIN),
        packed(i64::MAX),
        packed(0.5_f64.powi(60)),
        packed("0.1"),
        packed("123456789012345678901234567890.000000000000000000001"),
    ] {
        let sent = object_of(&number);
        let value = codec::decode(&block, Some(&sent)).unwrap();
        assert!(matches!(value.get("a"), Value::Number(_)), "{value:?}");
        assert_eq!(codec::encode(&block, value).unwrap(), sent);
    }
}

#[test]
fn json_keeps_every_digit_and_leaves_strings_alone() {
    let digits = "-123456789012345678901234567890.1";
    let block = block_of(Type::Number);
    let value = codec::decode_json(&block, format!(r#"{{"a":{digits}}}"#).as_bytes()).unwrap();
    let encoded = codec::encode(&block, value).unwrap();
    assert_eq!(encoded, object_of(&packed(digits)));

    let strings = json!({"a": ["12", "say \"3\" \\", "$1 é\n4", ""]});
    let sent = DynamicValue {
        msgpack: Vec::new(),
        json: strings.to_string().into_bytes(),
    };
    let value = codec::decode(&block_of(Type::list(Type::String)), Some(&sent)).unwrap();
    assert_eq!(value.to_json(), strings);
}

#[test]
fn a_number_too_large_for_json_does_not_read_as_unset() {
    let value = codec::decode_json(&block_of(Type::Number), br#"{"a":1e999}"#).unwrap();
    assert_eq!(value.to_json(), json!({"a": "1e999"}));
}

#[test]
fn a_refined_unknown_deep_in_a_value_is_unknown() {
    let block = block_of(Type::list(Type::map(Type::String)));
    let known_not_null = object_of(b"\x91\x81\xa1k\xc7\x03\x0c\x81\x01\xc2");
    let value = codec::decode(&block, Some(&known_not_null)).unwrap();
    assert!(!value.is_wholly_known());
    assert_eq!(value.to_json(), json!({"a": [{"k": null}]}));
    let plain_unknown = object_of(b"\x91\x81\xa1k\xd4\x00\x00");
    assert_eq!(codec::encode(&block, value).unwrap(), plain_unknown);
}

#[test]
fn a_null_resource_is_one_byte() {
    let encoded = codec::encode(&block_of(Type::Bool), Value::Null).unwrap();
    assert_eq!(encoded.msgpack, [0xc0]);
}

#[test]
fn what_is_missing_is_filled_in_at_every_depth() {
    let row = Type::object([("id", Type::String), ("size", Type::Number)]);
    let block = block_of(Type::set(row))
        .single_block("single", block_of(Type::Bool))
        .list_block("list", block_of(Type::Bool))
        .set_block("set", block_of(Type::Bool));
    let given = Value::from_json(json!({"a": [{"id": "x"}], "list": [{}], "retired": 1}));
    assert_eq!(
        block.conform(given).unwrap().to_json(),
        json!({"a": [{"id": "x", "size": null}], "single": null, "list": [{"a": null}], "set": []})
    );
}

#[test]
fn a_mismatch_names_the_attribute_and_not_its_value() {
    let error = codec::decode_json(&block_of(Type::Number), br#"{"a":"hunter2"}"#).unwrap_err();
    assert_eq!(
        format!("{error:#}"),
        r#"a: expected a value of type "number""#
    );
}

#[test]
fn truncated_input_is_an_error() {
    let block = block_of(Type::String);
    assert!(codec::decode(&block, Some(&object_of(b"\xa5ab"))).is_err());
    assert!(codec::decode_json(&block, br#"{"a":"ab"#).is_err());
}

#[test]
fn attributes_of_null_are_null_and_of_unknown_are_unknown() {
    let mut value = Value::Null;
    assert!(value.get("a").is_null());
    assert_eq!(Value::Unknown.get("a"), &Value::Unknown);
    value.set("a", "x");
    value.set("b", None::<String>);
    assert_eq!(value.get("a").as_str(), Some("x"));
    assert_eq!(value.to_json(), json!({"a": "x", "b": null}));
}
