//! Rules that name a group. One goes only with the group that it names, whose judge brings it
//! before the gate, and it is revoked in one request with others of its own group.

use super::spec::{Place, Recheck, Spec, USUAL_BUSY_PATIENCE};
use crate::sweep::model::ApiCall;

pub const SPEC: Spec = Spec {
    name: "security_group_rule",
    noun: "security group rule",
    place: Place::Vpc,
    is_opt_in: false,
    takes_owner_tags: false,
    relate: None,
    judge: None,
    recheck: Recheck::Listing,
    busy_patience: USUAL_BUSY_PATIENCE,
    requests: |_| Vec::new(),
    delete_command: |_| None,
    reads: &[ApiCall::DescribeRules],
    writes: &[ApiCall::RevokeIngress, ApiCall::RevokeEgress],
    names_in_state: None,
};
