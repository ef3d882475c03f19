//! The internet gateway. AWS does not detach it while any interface has a public address.

use super::common::{self, interfaces};
use crate::sweep::kinds::spec::Spec;
use crate::sweep::model::ApiCall;

pub const SPEC: Spec = common::spec(
    "internet gateway",
    "igw",
    ApiCall::DescribeGateways,
    |_, inventory| interfaces(inventory, |it| it.public_ip.is_some()),
    |gateway| {
        let vpc_id = gateway.vpc_id()?;
        Some(format!(
            "ec2 detach-internet-gateway --vpc-id {vpc_id} --internet-gateway-id"
        ))
    },
);
