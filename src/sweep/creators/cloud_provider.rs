//! cloud-provider-aws: Services of type LoadBalancer without the Load Balancer Controller.

use super::common::{is_hex, is_load_balancing};
use crate::sweep::model::{Group, Object, Purpose, Signature};

const CREATOR: &str = "the cloud provider";

pub fn sign(object: &Object) -> Option<Signature> {
    if let Some(group) = object.try_as_group_ref() {
        return classic_group(group).or_else(|| network_group(group));
    }
    let service = object
        .tag("kubernetes.io/service-name")
        .filter(|_| is_load_balancing(object))?;
    Some(
        Signature::new(CREATOR, "its kubernetes.io/service-name tag")
            .workload("Service", Some(service)),
    )
}

fn classic_group(group: &Group) -> Option<Signature> {
    let balancer = group.name.strip_prefix("k8s-elb-")?;
    let described = group
        .description
        .strip_prefix("Security group for Kubernetes ELB ")?
        .strip_prefix(balancer)?;
    let service = described
        .strip_prefix(" (")
        .and_then(|rest| rest.strip_suffix(')'));
    if balancer.is_empty() || (service.is_none() && !described.is_empty()) {
        return None;
    }
    let signature = Signature::new(CREATOR, "its k8s-elb-<balancer> name and description");
    Some(
        signature
            .purpose(Purpose::ClassicBalancerGroup {
                balancer: balancer.to_owned(),
            })
            .workload("Service", service),
    )
}

fn network_group(group: &Group) -> Option<Signature> {
    let (_, hash) = group.name.strip_prefix("k8s-")?.rsplit_once('-')?;
    let described = group.description == "[k8s] Managed SecurityGroup for LoadBalancer";
    (described && hash.len() == 10 && is_hex(hash))
        .then(|| Signature::new(CREATOR, "its generated k8s-… name and description"))
}
