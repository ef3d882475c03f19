//! The VPC CNI. It also tags interfaces that users made, so only its description counts.

use super::common::{NODE_TAG, instance_id};
use crate::sweep::model::{Interface, Object, Signature};

pub fn sign(object: &Object) -> Option<Signature> {
    let Object::Interface(interface) = object else {
        return None;
    };
    let node = instance_id(interface.description.strip_prefix("aws-K8S-")?)?;
    let signature = Signature::new("the VPC CNI", "its description aws-K8S-<instance>");
    interface
        .is_plain()
        .then(|| signature.for_pods_of(Some(node)))
}

/// The node on which the CNI last found it.
pub fn tagged_node(interface: &Interface) -> Option<&str> {
    instance_id(interface.tags.get(NODE_TAG)?)
}
