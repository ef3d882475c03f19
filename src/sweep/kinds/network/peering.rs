//! VPC peering connections. Another account's pending request holds the VPC, and an accepted one may.

use super::common;
use crate::sweep::kinds::spec::Spec;
use crate::sweep::model::{ApiCall, Condition};

pub const SPEC: Spec = common::spec(
    "peering connection",
    None,
    ApiCall::DescribePeeringConnections,
    |_, _| Vec::new(),
    |peering| {
        Some(match peering.try_as_network_ref()?.condition {
            Condition::AwaitsAcceptance => {
                "aws ec2 reject-vpc-peering-connection --vpc-peering-connection-id {id}"
            }
            _ => "aws ec2 delete-vpc-peering-connection --vpc-peering-connection-id {id}",
        })
    },
);
