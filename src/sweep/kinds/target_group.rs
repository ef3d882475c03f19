//! Target groups.

use super::case::{Case, Verdicts};
use super::claim::Claims;
use super::spec::{Place, Recheck, Removal, Reread, Spec, USUAL_BUSY_PATIENCE};
use crate::sweep::model::{ApiCall, Facts, Kind, Request};

pub const SPEC: Spec = Spec {
    noun: "target group",
    id_prefix: None,
    place: Place::Vpc,
    removal: Removal::Default,
    takes_owner_tags: true,
    relate: Some(super::adoption::relate_target_groups),
    judge: Some(judge),
    recheck: Recheck::Inspection(Reread::TargetGroups),
    busy_patience: USUAL_BUSY_PATIENCE,
    requests: |object| vec![Request::DeleteTargetGroup(object.id().to_owned())],
    delete_command: |object| {
        let is_unused = object.try_as_target_group_ref()?.balancer_arns.is_empty();
        is_unused.then_some("aws elbv2 delete-target-group --target-group-arn {id}")
    },
    listing: ApiCall::DescribeTargetGroups,
    reads: &[ApiCall::DescribeBalancerTags, ApiCall::DescribeTargetHealth],
    writes: &[ApiCall::DeleteTargetGroup],
    names_in_state: None,
};

fn judge(_: &Facts, claims: &Claims, verdicts: &mut dyn Verdicts) {
    for (object, claim) in claims.all(Kind::TargetGroup) {
        let balancers = object
            .try_as_target_group_ref()
            .into_iter()
            .flat_map(|group| &group.balancer_arns);
        verdicts.judge(Case {
            held_by: claims.keys(Kind::LoadBalancer, balancers),
            ..Case::new(object, claim)
        });
    }
}
