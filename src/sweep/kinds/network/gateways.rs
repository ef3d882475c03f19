//! The gateways that are attached to a VPC.

use super::common;
use crate::sweep::kinds::spec::Spec;
use crate::sweep::model::{ApiCall, Object, Request};

/// AWS does not detach it while any interface has a public address.
pub const INTERNET: Spec = common::removable(
    common::spec(
        "internet gateway",
        Some("igw"),
        ApiCall::DescribeGateways,
        |_, inventory| common::interfaces(inventory, |it| it.public_ip.is_some()),
        |_| Some("aws ec2 detach-internet-gateway --vpc-id {vpc} --internet-gateway-id {id}"),
    ),
    detach_and_delete,
    &[ApiCall::DetachGateway, ApiCall::DeleteGateway],
);

pub const EGRESS_ONLY: Spec = common::removable(
    common::spec(
        "egress-only internet gateway",
        None,
        ApiCall::DescribeEgressOnlyGateways,
        |_, _| Vec::new(),
        |_| {
            Some(
                "aws ec2 delete-egress-only-internet-gateway --egress-only-internet-gateway-id {id}",
            )
        },
    ),
    |gateway| vec![Request::DeleteEgressOnlyGateway(gateway.id().to_owned())],
    &[ApiCall::DeleteEgressOnlyGateway],
);

pub const CARRIER: Spec = common::spec(
    "carrier gateway",
    Some("cagw"),
    ApiCall::DescribeCarrierGateways,
    |_, _| Vec::new(),
    |_| Some("aws ec2 delete-carrier-gateway --carrier-gateway-id {id}"),
);

/// Detaching it keeps its VPN connections, for another VPC.
pub const VPN: Spec = common::spec(
    "VPN gateway",
    Some("vgw"),
    ApiCall::DescribeVpnGateways,
    |_, _| Vec::new(),
    |_| Some("aws ec2 detach-vpn-gateway --vpc-id {vpc} --vpn-gateway-id {id}"),
);

fn detach_and_delete(gateway: &Object) -> Vec<Request> {
    let id = || gateway.id().to_owned();
    let detach = gateway.vpc_id().map(|vpc_id| Request::DetachGateway {
        id: id(),
        vpc_id: vpc_id.to_owned(),
    });
    detach
        .into_iter()
        .chain([Request::DeleteGateway(id())])
        .collect()
}
