//! The AWS Load Balancer Controller, v1 (the ALB Ingress Controller) to v3.

use super::common::is_load_balancing;
use crate::sweep::model::{Object, Signature};

const CREATOR: &str = "the Load Balancer Controller";

const STACK_TAGS: [(&str, &str); 4] = [
    ("ingress.k8s.aws/stack", "Ingress"),
    ("service.k8s.aws/stack", "Service"),
    ("gateway.k8s.aws.alb/stack", "Gateway"),
    ("gateway.k8s.aws.nlb/stack", "Gateway"),
];

pub fn sign(object: &Object) -> Option<Signature> {
    if !is_load_balancing(object) {
        return None;
    }
    stack(object)
        .or_else(|| shared_backend_group(object))
        .or_else(|| version_1(object))
}

fn stack(object: &Object) -> Option<Signature> {
    let (stack, kind) = STACK_TAGS
        .iter()
        .find_map(|(key, kind)| Some((object.tag(key)?, kind)))?;
    Some(Signature::new(CREATOR, "its stack tag").workload(kind, Some(stack)))
}

fn shared_backend_group(object: &Object) -> Option<Signature> {
    let tagged = object.tag("elbv2.k8s.aws/resource") == Some("backend-sg");
    (tagged && matches!(object, Object::Group(_)))
        .then(|| Signature::new(CREATOR, "its backend-sg resource tag"))
}

fn version_1(object: &Object) -> Option<Signature> {
    let ingress = format!(
        "{}/{}",
        object.tag("kubernetes.io/namespace")?,
        object.tag("kubernetes.io/ingress-name")?
    );
    Some(
        Signature::new(CREATOR, "its namespace and ingress-name tags")
            .workload("Ingress", Some(&ingress)),
    )
}
