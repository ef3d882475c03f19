//! NAT gateways, and their Elastic IPs. Deleting a gateway takes minutes, and releases no address.

use super::common::{self, interfaces};
use crate::sweep::kinds::spec::Spec;
use crate::sweep::model::{ApiCall, Inventory, Key, Kind, NetworkObject, Object, Request};

pub const SPEC: Spec = common::removable(
    common::spec(
        "NAT gateway",
        Some("nat"),
        ApiCall::DescribeNatGateways,
        |gateway, inventory| interfaces(inventory, |it| it.description.ends_with(&gateway.id)),
        |_| Some("aws ec2 delete-nat-gateway --nat-gateway-id {id}"),
    ),
    |gateway| vec![Request::DeleteNatGateway(gateway.id().to_owned())],
    &[ApiCall::DeleteNatGateway],
);

/// Only a run that removes the network lists them.
pub const ADDRESS: Spec = common::removable(
    common::spec(
        "Elastic IP",
        None,
        ApiCall::DescribeAddresses,
        gateways_of,
        |_| None,
    ),
    |address| vec![Request::ReleaseAddress(address.id().to_owned())],
    &[ApiCall::ReleaseAddress],
);

fn gateways_of(address: &NetworkObject, inventory: &Inventory) -> Vec<Key> {
    let is_user = |it: &&Object| {
        it.kind() == Kind::NatGateway
            && it
                .try_as_network_ref()
                .is_some_and(|it| it.linked.contains(&address.id))
    };
    inventory
        .network
        .iter()
        .filter(is_user)
        .map(Object::key)
        .collect()
}
