//! Route tables, other than the main one, which AWS deletes together with the VPC.

use super::common;
use crate::sweep::kinds::spec::Spec;
use crate::sweep::model::{ApiCall, Request};

pub const SPEC: Spec = common::removable(
    common::spec(
        "route table",
        Some("rtb"),
        ApiCall::DescribeRouteTables,
        common::subnets,
        |_| Some("aws ec2 delete-route-table --route-table-id {id}"),
    ),
    |table| vec![Request::DeleteRouteTable(table.id().to_owned())],
    &[ApiCall::DeleteRouteTable],
);
