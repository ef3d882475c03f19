//! VPC endpoints. A gateway endpoint, such as S3's, has no interface, so only this listing shows it.

use super::common::{self, interfaces};
use crate::sweep::kinds::spec::Spec;
use crate::sweep::model::ApiCall;

pub const SPEC: Spec = common::removable(
    common::spec(
        "VPC endpoint",
        Some("vpce"),
        ApiCall::DescribeEndpoints,
        |endpoint, inventory| interfaces(inventory, |it| it.description.ends_with(&endpoint.id)),
        |_| Some("aws ec2 delete-vpc-endpoints --vpc-endpoint-ids {id}"),
    ),
    // `Decision::approve_endpoints` deletes them together.
    |_| Vec::new(),
    &[ApiCall::DeleteEndpoints],
);
