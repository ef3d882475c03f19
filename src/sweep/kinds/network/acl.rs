//! Network ACLs, other than the default one, which AWS deletes together with the VPC.

use super::common;
use crate::sweep::kinds::spec::Spec;
use crate::sweep::model::{ApiCall, Request};

pub const SPEC: Spec = common::removable(
    common::spec(
        "network ACL",
        Some("acl"),
        ApiCall::DescribeNetworkAcls,
        common::subnets,
        |_| Some("aws ec2 delete-network-acl --network-acl-id {id}"),
    ),
    |acl| vec![Request::DeleteNetworkAcl(acl.id().to_owned())],
    &[ApiCall::DeleteNetworkAcl],
);
