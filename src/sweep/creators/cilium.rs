//! Cilium in ENI mode. Old releases and custom `gcTags` leave only the description.

use super::common::instance_id;
use crate::sweep::model::{Object, Purpose, Signature};

pub fn sign(object: &Object) -> Option<Signature> {
    let Object::Interface(interface) = object else {
        return None;
    };
    let node = instance_id(
        interface
            .description
            .strip_prefix("Cilium-CNI (")?
            .strip_suffix(')')?,
    )?;
    // Every unnamed Cilium calls itself `default`, so that name tells nothing.
    let name = object
        .tag("io.cilium/cluster-name")
        .filter(|name| !matches!(*name, "" | "default"));
    let purpose = Purpose::PodInterface {
        node: Some(node.to_owned()),
        cluster_hint: name.map(str::to_owned),
    };
    let signature = Signature::new("Cilium", "its description Cilium-CNI (<instance>)");
    interface.is_plain().then(|| signature.purpose(purpose))
}
