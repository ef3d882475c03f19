//! EBS volumes. They hold data.

use super::case::Verdicts;
use super::claim::Claims;
use super::spec::{Place, Recheck, Removal, Search, Spec, Through, USUAL_BUSY_PATIENCE};
use super::without_vpc;
use crate::sweep::model::{ApiCall, By, Facts, Kind, Object, Reason, Request};

pub const SPEC: Spec = Spec {
    noun: "volume",
    id_prefix: None,
    place: Place::NoVpc(Search {
        through: Through::TagKeys,
        has_creator: true,
        shows_life: true,
        users,
    }),
    removal: Removal::OptIn,
    takes_owner_tags: true,
    relate: Some(relate),
    judge: Some(judge),
    recheck: Recheck::Listing,
    busy_patience: USUAL_BUSY_PATIENCE,
    requests: |object| vec![Request::DeleteVolume(object.id().to_owned())],
    delete_command: |_| Some("aws ec2 delete-volume --volume-id {id}"),
    listing: ApiCall::DescribeVolumes,
    reads: &[],
    writes: &[ApiCall::DeleteVolume],
    names_in_state: None,
};

fn users(object: &Object) -> Vec<(By, &str)> {
    let ids = object
        .try_as_volume_ref()
        .into_iter()
        .flat_map(|it| &it.instances);
    ids.map(|id| (By::Id, id.as_str())).collect()
}

/// Doubts a volume that predates the cluster, since an earlier cluster of the same name would have tagged it alike.
fn relate(facts: &Facts, claims: &mut Claims) {
    let Some(born) = facts.history.cluster_created(facts.scope) else {
        return;
    };
    claims.revise(Kind::Volume, |_, object, claim| {
        (claim.is_own() && object.try_as_volume_ref()?.created? < born)
            .then(|| claim.clone().likely(Reason::OlderThanCluster))
    });
}

fn judge(facts: &Facts, claims: &Claims, verdicts: &mut dyn Verdicts) {
    for claimed @ (object, _) in claims.all(Kind::Volume) {
        let mut case = without_vpc::case(facts, verdicts, claimed, &users(object));
        // A volume is listed as attached for a while after its instance has ended.
        if case.held_by.is_empty()
            && object
                .try_as_volume_ref()
                .is_none_or(|volume| !volume.available)
        {
            case.objection = Some(Reason::StillInUse);
        }
        verdicts.judge(case);
    }
}
