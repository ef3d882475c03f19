//! EKS itself: the control plane's interfaces, the cluster group, and node groups' primary interfaces.

use super::common::{could_be_primary, is_decimal};
use crate::sweep::model::{Object, Purpose, Signature};

const CREATOR: &str = "EKS";

pub fn sign(object: &Object) -> Option<Signature> {
    if could_be_primary(object) {
        let node_group = object.tag("eks:nodegroup-name")?;
        let signature =
            Signature::new(CREATOR, "its node group tag").purpose(Purpose::PrimaryInterface);
        return Some(signature.workload("node group", Some(node_group)));
    }
    control_plane_interface(object).or_else(|| cluster_group(object))
}

fn control_plane_interface(object: &Object) -> Option<Signature> {
    let interface = object
        .try_as_interface_ref()
        .filter(|it| it.interface_type == "interface")?;
    let cluster = interface
        .description
        .strip_prefix("Amazon EKS ")?
        .to_owned();
    Some(
        Signature::new(CREATOR, "its description Amazon EKS <cluster>")
            .purpose(Purpose::ControlPlaneInterface { cluster }),
    )
}

fn cluster_group(object: &Object) -> Option<Signature> {
    // Users copy the name and description; only AWS can write an `aws:` tag.
    let cluster = object.tag("aws:eks:cluster-name")?;
    let suffix = object
        .try_as_group_ref()?
        .name
        .strip_prefix("eks-cluster-sg-")?
        .strip_prefix(cluster)?
        .strip_prefix('-')?;
    let signature = Signature::new(
        CREATOR,
        "its eks-cluster-sg name and aws:eks:cluster-name tag",
    );
    is_decimal(suffix).then(|| signature.purpose(Purpose::ClusterGroup))
}
