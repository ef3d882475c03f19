//! The other AWS objects that a resource names, such as its subnets and security groups. They show
//! which interfaces are its own, and which VPC it is in.

use std::collections::BTreeSet;

use serde_json::Value;

use super::read::Attributes;

pub fn of(attributes: &Attributes) -> BTreeSet<String> {
    let mut ids = BTreeSet::new();
    attributes.ties().for_each(|it| collect_ids(it, &mut ids));
    ids
}

fn collect_ids(value: &Value, ids: &mut BTreeSet<String>) {
    match value {
        Value::String(text) if is_aws_id(text) || text.contains(":loadbalancer/") => {
            ids.insert(text.clone());
        }
        Value::Array(items) => items.iter().for_each(|it| collect_ids(it, ids)),
        Value::Object(fields) => fields.values().for_each(|it| collect_ids(it, ids)),
        _ => {}
    }
}

const EC2_ID_PREFIXES: [&str; 10] = [
    "eni", "i", "igw", "key", "lt", "sg", "sgr", "subnet", "vol", "vpc",
];

pub fn is_aws_id(id: &str) -> bool {
    id.rsplit_once('-').is_some_and(|(prefix, digits)| {
        EC2_ID_PREFIXES.contains(&prefix)
            || (digits.len() >= 8 && digits.bytes().all(|digit| digit.is_ascii_hexdigit()))
    })
}
