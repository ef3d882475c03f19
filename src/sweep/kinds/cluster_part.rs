//! Node groups and Fargate profiles that are not in state. EKS refuses to delete a cluster that has any.

use super::case::{Case, Verdicts};
use super::claim::Claims;
use super::spec::{Place, Recheck, Removal, Spec, USUAL_BUSY_PATIENCE};
use crate::sweep::model::{ApiCall, Evidence, Kind, Object, Part, Reason, Request};

pub const NODE_GROUP: Spec = Spec {
    noun: "node group",
    id_prefix: None,
    place: Place::Cluster,
    removal: Removal::WithCluster,
    takes_owner_tags: false,
    relate: Some(|_, claims| relate(Kind::NodeGroup, claims)),
    judge: Some(|_, claims, verdicts| judge(Kind::NodeGroup, claims, verdicts)),
    recheck: Recheck::Listing,
    busy_patience: USUAL_BUSY_PATIENCE,
    requests: |object| {
        let part = object
            .as_part()
            .map(|it| (it.cluster.clone(), it.name.clone()));
        Vec::from_iter(part.map(|(cluster, name)| Request::DeleteNodeGroup { cluster, name }))
    },
    delete_command: |_| None,
    listing: ApiCall::ListNodeGroups,
    reads: &[ApiCall::DescribeNodeGroup],
    writes: &[ApiCall::DeleteNodeGroup],
    names_in_state: None,
};

pub const FARGATE_PROFILE: Spec = Spec {
    noun: "Fargate profile",
    id_prefix: None,
    place: Place::Cluster,
    removal: Removal::WithCluster,
    takes_owner_tags: false,
    relate: Some(|_, claims| relate(Kind::FargateProfile, claims)),
    judge: Some(|_, claims, verdicts| judge(Kind::FargateProfile, claims, verdicts)),
    recheck: Recheck::Listing,
    busy_patience: USUAL_BUSY_PATIENCE,
    requests: |object| {
        let part = object
            .as_part()
            .map(|it| (it.cluster.clone(), it.name.clone()));
        Vec::from_iter(part.map(|(cluster, name)| Request::DeleteFargateProfile { cluster, name }))
    },
    delete_command: |_| None,
    listing: ApiCall::ListFargateProfiles,
    reads: &[ApiCall::DescribeFargateProfile],
    writes: &[ApiCall::DeleteFargateProfile],
    names_in_state: None,
};

/// EKS lists these under the cluster, which proves whose they are.
fn relate(kind: Kind, claims: &mut Claims) {
    claims.revise(kind, |_, _, claim| {
        Some(claim.clone().proven_by([Evidence::PartOfDoomedCluster]))
    });
}

fn judge(kind: Kind, claims: &Claims, verdicts: &mut dyn Verdicts) {
    let is_deleting = |object: &Object| object.as_part().is_some_and(Part::is_deleting);
    // EKS deletes one Fargate profile at a time.
    let mut is_taken = claims.all(kind).any(|(object, _)| is_deleting(object));
    for (object, claim) in claims.all(kind) {
        let case = Case {
            foregone: is_deleting(object).then_some(Reason::ShuttingDown),
            objection: (is_taken && kind == Kind::FargateProfile).then_some(Reason::StillInUse),
            ..Case::new(object, claim)
        };
        is_taken |= verdicts.objection(&case).is_none();
        verdicts.judge(case);
    }
}
