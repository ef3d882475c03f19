//! How each controller signs what it makes. To add one, write a `sign` function and list it below.
//!
//! A signature says who made an object. Which cluster it was made for is the marks' business.

mod auto_mode;
mod cilium;
mod cloud_provider;
mod common;
mod ebs_csi;
mod eks;
mod karpenter;
mod load_balancer_controller;
mod resource_controller;
mod vpc_cni;

use super::model::{Object, Signature};
pub use vpc_cni::tagged_node;

/// The first match wins: Auto Mode writes Karpenter's tags too, and the Load Balancer Controller
/// some of the cloud provider's.
const CREATORS: [fn(&Object) -> Option<Signature>; 9] = [
    auto_mode::sign,
    vpc_cni::sign,
    resource_controller::sign,
    cilium::sign,
    load_balancer_controller::sign,
    cloud_provider::sign,
    karpenter::sign,
    ebs_csi::sign,
    eks::sign,
];

pub fn signature(object: &Object) -> Option<Signature> {
    // Users copy controllers' tags onto Auto Scaling groups, which no controller here uses.
    if matches!(object, Object::Instance(_)) && object.tag("aws:autoscaling:groupName").is_some() {
        return None;
    }
    CREATORS.iter().find_map(|sign| sign(object))
}
