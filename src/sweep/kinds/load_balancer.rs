//! Load balancers, both Classic and v2.

use std::time::Duration;

use super::case::{Case, Verdicts};
use super::claim::Claims;
use super::spec::{NamesInState, Place, Recheck, Removal, Reread, Spec};
use crate::sweep::model::{ApiCall, Facts, Kind, Object, Ownership, Reason, Request};

/// Only another service can keep a load balancer in use, and waiting seldom changes that.
const BUSY_PATIENCE: Duration = Duration::from_secs(60);

pub const SPEC: Spec = Spec {
    noun: "load balancer",
    id_prefix: None,
    place: Place::Vpc,
    removal: Removal::Default,
    takes_owner_tags: true,
    relate: Some(super::adoption::relate_balancers),
    judge: Some(judge),
    recheck: Recheck::Inspection(Reread::Balancers),
    busy_patience: BUSY_PATIENCE,
    requests,
    delete_command,
    listing: ApiCall::DescribeBalancers,
    reads: &[
        ApiCall::DescribeClassicBalancers,
        ApiCall::DescribeClassicTags,
        ApiCall::DescribeBalancerTags,
        ApiCall::DescribeBalancerAttributes,
        ApiCall::DescribeEndpointServices,
    ],
    writes: &[ApiCall::DeleteClassicBalancer, ApiCall::DeleteBalancer],
    names_in_state: Some(NamesInState {
        resource_types: &["aws_elb", "awscc_elasticloadbalancing_load_balancer"],
        attributes: &["id", "name"],
    }),
};

fn judge(facts: &Facts, claims: &Claims, verdicts: &mut dyn Verdicts) {
    let inspection = |object: &Object| facts.history.objections.get(&object.key());
    let on_likely_group = |id: &String| {
        claims
            .get(Kind::SecurityGroup, id)
            .is_some_and(|(_, claim)| claim.ownership == Ownership::Likely)
    };
    // An ALB behind an NLB can go only after the NLB, so it is judged last.
    let (behind, in_front): (Vec<_>, Vec<_>) =
        claims.all(Kind::LoadBalancer).partition(|(object, _)| {
            inspection(object).is_some_and(|found| !found.fronted_by.is_empty())
        });
    for (object, claim) in in_front.into_iter().chain(behind) {
        let mut case = Case::new(object, claim);
        let mut groups = object
            .try_as_balancer_ref()
            .into_iter()
            .flat_map(|it| &it.groups);
        if !claim.is_own() && claim.signature.is_some() && groups.any(on_likely_group) {
            case.claim = case.claim.likely(Reason::Unproven);
        }
        let fronting = inspection(object).into_iter().flat_map(|it| &it.fronted_by);
        case.held_by = claims.keys(Kind::LoadBalancer, fronting);
        verdicts.judge(case);
    }
}

fn requests(object: &Object) -> Vec<Request> {
    let request = object
        .try_as_balancer_ref()
        .map(|balancer| match balancer.is_classic() {
            true => Request::DeleteClassicBalancer(balancer.id.clone()),
            false => Request::DeleteBalancer(balancer.id.clone()),
        });
    Vec::from_iter(request)
}

fn delete_command(object: &Object) -> Option<&'static str> {
    Some(match object.try_as_balancer_ref()?.is_classic() {
        true => "aws elb delete-load-balancer --load-balancer-name {id}",
        false => "aws elbv2 delete-load-balancer --load-balancer-arn {id}",
    })
}
