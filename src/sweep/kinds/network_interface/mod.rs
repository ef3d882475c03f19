//! Network interfaces.

mod claim;
mod judge;

use super::spec::{Place, Recheck, Removal, Reread, Spec, USUAL_BUSY_PATIENCE};
use crate::sweep::model::{ApiCall, Kind, Request};

pub const SPEC: Spec = Spec {
    noun: "network interface",
    id_prefix: Some("eni"),
    place: Place::Vpc,
    removal: Removal::Default,
    takes_owner_tags: true,
    relate: Some(claim::relate),
    judge: Some(judge::judge),
    recheck: Recheck::WhenOld(Reread::Listing(Kind::NetworkInterface)),
    busy_patience: USUAL_BUSY_PATIENCE,
    requests: |object| vec![Request::DeleteInterface(object.id().to_owned())],
    delete_command: |object| {
        let is_detached = object.try_as_interface_ref()?.is_detached();
        is_detached.then_some("aws ec2 delete-network-interface --network-interface-id {id}")
    },
    listing: ApiCall::DescribeInterfaces,
    reads: &[],
    writes: &[ApiCall::DeleteInterface],
    names_in_state: None,
};
