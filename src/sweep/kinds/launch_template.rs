//! Launch templates. An instance does not need the one that it was launched from.

use super::case::Verdicts;
use super::claim::Claims;
use super::spec::{Place, Recheck, Search, Spec, Through, USUAL_BUSY_PATIENCE};
use super::without_vpc;
use crate::sweep::model::{ApiCall, Facts, Kind, Listing, Request};

pub const SPEC: Spec = Spec {
    name: "launch_template",
    noun: "launch template",
    place: Place::NoVpc(Search {
        through: Through::TagKeys(Listing::LaunchTemplates),
        has_creator: true,
        shows_life: false,
        users: |_| Vec::new(),
    }),
    is_opt_in: true,
    takes_owner_tags: true,
    relate: None,
    judge: Some(judge),
    recheck: Recheck::Listing,
    busy_patience: USUAL_BUSY_PATIENCE,
    requests: |object| vec![Request::DeleteLaunchTemplate(object.id().to_owned())],
    delete_command: |_| Some("ec2 delete-launch-template --launch-template-id"),
    reads: &[ApiCall::DescribeLaunchTemplates],
    writes: &[ApiCall::DeleteLaunchTemplate],
    names_in_state: None,
};

fn judge(facts: &Facts, claims: &Claims, verdicts: &mut dyn Verdicts) {
    for template in claims.all(Kind::LaunchTemplate) {
        verdicts.judge(without_vpc::case(facts, verdicts, template, &[]));
    }
}
