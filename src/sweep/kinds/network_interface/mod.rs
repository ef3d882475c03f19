//! Network interfaces.

mod claim;
mod judge;

use super::spec::{Place, Recheck, Reread, Spec, USUAL_BUSY_PATIENCE};
use crate::sweep::model::{ApiCall, Request};

pub const SPEC: Spec = Spec {
    name: "network_interface",
    noun: "network interface",
    place: Place::Vpc,
    is_opt_in: false,
    takes_owner_tags: true,
    relate: Some(claim::relate),
    judge: Some(judge::judge),
    recheck: Recheck::WhenOld(Reread::Interfaces),
    busy_patience: USUAL_BUSY_PATIENCE,
    requests: |object| vec![Request::DeleteInterface(object.id().to_owned())],
    delete_command: |_| Some("ec2 delete-network-interface --network-interface-id"),
    reads: &[ApiCall::DescribeInterfaces],
    writes: &[ApiCall::DeleteInterface],
    names_in_state: None,
};
