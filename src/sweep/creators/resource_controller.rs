//! The VPC resource controller: trunk and branch interfaces for security groups for pods.

use super::common::{NODE_TAG, instance_id};
use crate::sweep::model::{Object, Signature};

pub fn sign(object: &Object) -> Option<Signature> {
    let Object::Interface(interface) = object else {
        return None;
    };
    let sign = match interface.description.as_str() {
        "aws-k8s-trunk-eni" => "its trunk description and eks:eni:owner tag",
        "aws-k8s-branch-eni" => "its branch description and eks:eni:owner tag",
        _ => return None,
    };
    let owned = object.tag("eks:eni:owner") == Some("eks-vpc-resource-controller");
    let node = object.tag(NODE_TAG).and_then(instance_id);
    owned.then(|| Signature::new("the VPC resource controller", sign).for_pods_of(node))
}
