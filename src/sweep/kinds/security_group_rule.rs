//! Rules that reference a security group. One is revoked only to delete that group, whose judge also judges the rule.
//! The rules of one group and direction are revoked in one request.

use super::spec::{Place, Recheck, Removal, Spec, USUAL_BUSY_PATIENCE};
use crate::sweep::model::ApiCall;

pub const SPEC: Spec = Spec {
    noun: "security group rule",
    id_prefix: None,
    place: Place::Vpc,
    removal: Removal::Default,
    takes_owner_tags: false,
    relate: None,
    judge: None,
    recheck: Recheck::Listing,
    busy_patience: USUAL_BUSY_PATIENCE,
    requests: |_| Vec::new(),
    delete_command: |_| None,
    listing: ApiCall::DescribeRules,
    reads: &[],
    writes: &[ApiCall::RevokeIngress, ApiCall::RevokeEgress],
    names_in_state: None,
};
