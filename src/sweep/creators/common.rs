//! What several creators recognise alike.

use crate::sweep::model::Object;

/// Written by the VPC CNI and the resource controller.
pub const NODE_TAG: &str = "node.k8s.amazonaws.com/instance_id";

pub fn is_hex(text: &str) -> bool {
    !text.is_empty()
        && text
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

pub fn is_decimal(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn instance_id(text: &str) -> Option<&str> {
    text.strip_prefix("i-").is_some_and(is_hex).then_some(text)
}

/// Launch tags reach the primary interface, which has no description unless a user gave one.
pub fn could_be_primary(object: &Object) -> bool {
    matches!(object, Object::Interface(interface) if interface.is_plain() && interface.description.is_empty())
}

pub fn is_load_balancing(object: &Object) -> bool {
    matches!(
        object,
        Object::Balancer(_) | Object::TargetGroup(_) | Object::Group(_)
    )
}
