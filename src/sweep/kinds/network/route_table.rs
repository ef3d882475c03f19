//! Route tables, other than the main one, which AWS deletes together with the VPC.

use super::common;
use crate::sweep::kinds::spec::Spec;
use crate::sweep::model::{ApiCall, Key, Kind};

pub const SPEC: Spec = common::spec(
    "route table",
    "rtb",
    ApiCall::DescribeRouteTables,
    |table, _| Vec::from_iter(table.subnet_ids.iter().map(|id| Key::new(Kind::Subnet, id))),
    |_| Some("ec2 delete-route-table --route-table-id".into()),
);
