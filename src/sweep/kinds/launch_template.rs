//! Launch templates. An instance does not need the one that it was launched from.

use super::case::Verdicts;
use super::claim::Claims;
use super::spec::{Place, Recheck, Removal, Search, Spec, Through, USUAL_BUSY_PATIENCE};
use super::without_vpc;
use crate::sweep::model::{ApiCall, Facts, Kind, Request};

pub const SPEC: Spec = Spec {
    noun: "launch template",
    id_prefix: None,
    place: Place::NoVpc(Search {
        through: Through::TagKeys,
        has_creator: true,
        shows_life: false,
        users: |_| Vec::new(),
    }),
    removal: Removal::OptIn,
    takes_owner_tags: true,
    relate: None,
    judge: Some(judge),
    recheck: Recheck::Listing,
    busy_patience: USUAL_BUSY_PATIENCE,
    requests: |object| vec![Request::DeleteLaunchTemplate(object.id().to_owned())],
    delete_command: |_| Some("aws ec2 delete-launch-template --launch-template-id {id}"),
    listing: ApiCall::DescribeLaunchTemplates,
    reads: &[],
    writes: &[ApiCall::DeleteLaunchTemplate],
    names_in_state: None,
};

fn judge(facts: &Facts, claims: &Claims, verdicts: &mut dyn Verdicts) {
    for template in claims.all(Kind::LaunchTemplate) {
        verdicts.judge(without_vpc::case(facts, verdicts, template, &[]));
    }
}
