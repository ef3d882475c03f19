//! Subnets. Every interface in one holds it.

use super::common::{self, interfaces};
use crate::sweep::kinds::spec::Spec;
use crate::sweep::model::{ApiCall, Request};

pub const SPEC: Spec = common::removable(
    common::spec(
        "subnet",
        Some("subnet"),
        ApiCall::DescribeSubnets,
        |subnet, inventory| interfaces(inventory, |it| it.subnet_id == subnet.id),
        |_| Some("aws ec2 delete-subnet --subnet-id {id}"),
    ),
    |subnet| vec![Request::DeleteSubnet(subnet.id().to_owned())],
    &[ApiCall::DeleteSubnet],
);
