//! The VPC itself.

use super::common;
use crate::sweep::kinds::spec::Spec;
use crate::sweep::model::{ApiCall, Inventory, Key, Kind, NetworkObject, Object, Request};

pub const SPEC: Spec = common::removable(
    common::spec("VPC", Some("vpc"), ApiCall::DescribeVpcs, holders, |_| None),
    |vpc| vec![Request::DeleteVpc(vpc.id().to_owned())],
    &[ApiCall::DeleteVpc],
);

/// AWS deletes the default security group, main route table and default ACL together with the VPC.
fn holders(_: &NetworkObject, inventory: &Inventory) -> Vec<Key> {
    let parts = inventory
        .network
        .iter()
        .filter(|it| it.kind().spec().holds_vpc() && !it.goes_with_vpc());
    let groups = inventory.groups.iter().filter(|it| it.name != "default");
    parts
        .map(Object::key)
        .chain(groups.map(|it| Key::new(Kind::SecurityGroup, &it.id)))
        .collect()
}
