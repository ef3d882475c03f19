//! Network ACLs, other than the default one, which AWS deletes together with the VPC.

use super::common;
use crate::sweep::kinds::spec::Spec;
use crate::sweep::model::ApiCall;

pub const SPEC: Spec = common::spec(
    "network ACL",
    Some("acl"),
    ApiCall::DescribeNetworkAcls,
    common::subnets,
    |_| Some("aws ec2 delete-network-acl --network-acl-id {id}"),
);
