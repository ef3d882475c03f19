//! Karpenter. `karpenter.sh/discovery` is a selector that users set, and is no sign of it.

use super::common::{could_be_primary, is_decimal};
use crate::sweep::model::{Kind, Object, Purpose, Signature};

const CREATOR: &str = "Karpenter";

/// 64 bits in decimal. The digits that Terraform appends to a `name_prefix` are more.
fn is_hash(text: &str) -> bool {
    is_decimal(text) && text.parse::<u64>().is_ok()
}

pub fn sign(object: &Object) -> Option<Signature> {
    let pool = object
        .tag("karpenter.sh/nodepool")
        .or(object.tag("karpenter.sh/provisioner-name"));
    let launched =
        || pool.map(|_| Signature::new(CREATOR, "its node pool tag").workload("NodePool", pool));
    if object
        .try_as_instance_ref()
        .is_some_and(|instance| !instance.managed)
    {
        return launched();
    }
    if could_be_primary(object) {
        return Some(launched()?.purpose(Purpose::PrimaryInterface));
    }
    launch_template(object).or_else(|| instance_profile(object))
}

fn launch_template(object: &Object) -> Option<Signature> {
    let name = object
        .name()
        .filter(|_| object.kind() == Kind::LaunchTemplate)?;
    let old_hash = || Some(name.strip_prefix("Karpenter-")?.rsplit_once('-')?.1);
    let hash = name.strip_prefix("karpenter.k8s.aws/").or_else(old_hash)?;
    is_hash(hash).then(|| Signature::new(CREATOR, "its generated name"))
}

fn instance_profile(object: &Object) -> Option<Signature> {
    let (_, hash) = object
        .try_as_instance_profile_ref()?
        .name
        .rsplit_once('_')?;
    let class = object.tag("karpenter.k8s.aws/ec2nodeclass")?;
    let signature = Signature::new(CREATOR, "its generated name and node class tag");
    is_hash(hash).then(|| signature.workload("EC2NodeClass", Some(class)))
}
