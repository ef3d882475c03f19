//! How each controller signs what it makes. To add one, write a `sign` function and list it below.
//!
//! A signature says who made an object. Which cluster it was made for is the marks' business.

mod auto_mode;
mod cilium;
mod cloud_provider;
mod ebs_csi;
mod eks;
mod karpenter;
mod load_balancer_controller;
mod resource_controller;
mod vpc_cni;

use super::object::Object;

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

/// Written by the VPC CNI and the resource controller.
const NODE_TAG: &str = "node.k8s.amazonaws.com/instance_id";

pub fn signature(object: &Object) -> Option<Signature> {
    // Users copy controllers' tags onto Auto Scaling groups, which no controller here uses.
    if matches!(object, Object::Instance(_)) && object.tag("aws:autoscaling:groupName").is_some() {
        return None;
    }
    CREATORS.iter().find_map(|sign| sign(object))
}

#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    pub creator: &'static str,
    /// What was recognised, for the evidence.
    pub sign: &'static str,
    pub purpose: Purpose,
    /// The Kubernetes object behind it, such as "Ingress default/web".
    pub workload: Option<String>,
}

/// What the rules need to know beyond "this controller made it".
#[derive(Clone, Debug, PartialEq)]
pub enum Purpose {
    Plain,
    /// Made for a node's pods, and never removed while that node lives.
    PodInterface {
        node: Option<String>,
        /// The CNI's own name for the cluster, which need not be the real one.
        cluster_hint: Option<String>,
    },
    /// Made together with an instance.
    PrimaryInterface,
    ControlPlaneInterface {
        cluster: String,
    },
    /// The `eks-cluster-sg-*` group.
    ClusterGroup,
    ClassicBalancerGroup {
        balancer: String,
    },
    /// Only EKS can end it.
    AutoModeInstance,
}

impl Signature {
    fn new(creator: &'static str, sign: &'static str) -> Self {
        Self {
            creator,
            sign,
            purpose: Purpose::Plain,
            workload: None,
        }
    }

    fn purpose(self, purpose: Purpose) -> Self {
        Self { purpose, ..self }
    }

    fn for_pods_of(self, node: Option<&str>) -> Self {
        self.purpose(Purpose::PodInterface {
            node: node.map(str::to_owned),
            cluster_hint: None,
        })
    }

    fn workload(self, kind: &str, name: Option<&str>) -> Self {
        Self {
            workload: name.map(|name| format!("{kind} {name}")),
            ..self
        }
    }

    /// The instance that a pod interface was made for.
    pub fn node(&self) -> Option<&str> {
        match &self.purpose {
            Purpose::PodInterface { node, .. } => node.as_deref(),
            _ => None,
        }
    }
}

fn is_hex(text: &str) -> bool {
    !text.is_empty()
        && text
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

fn is_decimal(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn instance_id(text: &str) -> Option<&str> {
    text.strip_prefix("i-").is_some_and(is_hex).then_some(text)
}

/// Launch tags reach the primary interface, which has no description unless a user gave one.
fn could_be_primary(object: &Object) -> bool {
    matches!(object, Object::Interface(interface) if interface.is_plain() && interface.description.is_empty())
}

fn is_load_balancing(object: &Object) -> bool {
    matches!(
        object,
        Object::Balancer(_) | Object::TargetGroup(_) | Object::Group(_)
    )
}
