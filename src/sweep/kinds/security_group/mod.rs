//! Security groups.

mod claim;
mod judge;

use super::spec::{Place, Recheck, Spec, USUAL_BUSY_PATIENCE};
use crate::sweep::model::{ApiCall, Request};

pub const SPEC: Spec = Spec {
    name: "security_group",
    noun: "security group",
    place: Place::Vpc,
    is_opt_in: false,
    takes_owner_tags: true,
    relate: Some(claim::relate),
    judge: Some(judge::judge),
    recheck: Recheck::Listing,
    busy_patience: USUAL_BUSY_PATIENCE,
    requests: |object| vec![Request::DeleteGroup(object.id().to_owned())],
    delete_command: |_| Some("ec2 delete-security-group --group-id"),
    reads: &[ApiCall::DescribeGroups],
    writes: &[ApiCall::DeleteGroup],
    names_in_state: None,
};
