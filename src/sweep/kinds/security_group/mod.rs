//! Security groups.

mod claim;
mod judge;

use super::spec::{Place, Recheck, Removal, Spec, USUAL_BUSY_PATIENCE};
use crate::sweep::model::{ApiCall, Request};

pub const SPEC: Spec = Spec {
    noun: "security group",
    id_prefix: Some("sg"),
    place: Place::Vpc,
    removal: Removal::Default,
    takes_owner_tags: true,
    relate: Some(claim::relate),
    judge: Some(judge::judge),
    recheck: Recheck::Listing,
    busy_patience: USUAL_BUSY_PATIENCE,
    requests: |object| vec![Request::DeleteGroup(object.id().to_owned())],
    delete_command: |_| Some("aws ec2 delete-security-group --group-id {id}"),
    listing: ApiCall::DescribeGroups,
    reads: &[],
    writes: &[ApiCall::DeleteGroup],
    names_in_state: None,
};
