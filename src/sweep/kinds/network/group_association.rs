//! A security group's association with another VPC, which blocks the group's deletion. AWS gives it no id, so it has
//! Terraform's: `<group id>,<VPC id>`.

use super::common;
use crate::sweep::kinds::case::Case;
use crate::sweep::kinds::spec::Spec;
use crate::sweep::model::{ApiCall, Kind, Object};

/// It is judged before its group, unlike the rest of the network.
pub const SPEC: Spec = Spec {
    judge: Some(|_, claims, verdicts| {
        for (object, claim) in claims.all(Kind::SecurityGroupVpcAssociation) {
            verdicts.judge(Case::new(object, claim));
        }
    }),
    ..common::spec(
        "security group VPC association",
        None,
        ApiCall::DescribeGroupAssociations,
        |_, _| Vec::new(),
        |_| Some("aws ec2 disassociate-security-group-vpc --group-id {group} --vpc-id {vpc}"),
    )
};

/// `None` for an object of another kind.
pub fn group_of(object: &Object) -> Option<&str> {
    let (group, _) = object.id().split_once(',')?;
    (object.kind() == Kind::SecurityGroupVpcAssociation).then_some(group)
}
