//! EKS Auto Mode. The keys are those that its IAM policies require.

use super::common::{could_be_primary, instance_id, is_load_balancing};
use crate::sweep::model::{Object, Purpose, Signature};

const CREATOR: &str = "EKS Auto Mode";
const NODE_POOL_TAG: &str = "eks:kubernetes-node-pool-name";

const STACK_TAGS: [(&str, &str, &str); 2] = [
    (
        "ingress.eks.amazonaws.com/stack",
        "ingress.eks.amazonaws.com/resource",
        "Ingress",
    ),
    (
        "service.eks.amazonaws.com/stack",
        "service.eks.amazonaws.com/resource",
        "Service",
    ),
];

pub fn sign(object: &Object) -> Option<Signature> {
    object.tag("eks:eks-cluster-name")?;
    let pool = object.tag(NODE_POOL_TAG);
    let launched = || Signature::new(CREATOR, "its node pool tag").workload("NodePool", pool);
    if let Object::Instance(instance) = object {
        return (instance.managed || pool.is_some())
            .then(|| launched().purpose(Purpose::AutoModeInstance));
    }
    if let Object::Interface(_) = object {
        return match object.tag("eks:kubernetes-cni-node-name") {
            Some(node) => {
                Some(Signature::new(CREATOR, "its CNI node tag").for_pods_of(instance_id(node)))
            }
            None => (pool.is_some() && could_be_primary(object))
                .then(|| launched().purpose(Purpose::PrimaryInterface)),
        };
    }
    if !is_load_balancing(object) {
        return None;
    }
    STACK_TAGS.iter().find_map(|(stack, resource, kind)| {
        object.tag(stack).or(object.tag(resource))?;
        Some(Signature::new(CREATOR, "its stack or resource tag").workload(kind, object.tag(stack)))
    })
}
