//! IAM instance profiles. Their roles are never deleted.

use super::case::Verdicts;
use super::claim::Claims;
use super::spec::{
    NamesInState, Place, Recheck, Removal, Search, Spec, Through, USUAL_BUSY_PATIENCE,
};
use super::without_vpc;
use crate::sweep::model::{
    ApiCall, By, Evidence, Facts, InstanceProfile, Job, Kind, Object, Reason, Request,
};

const REGION_TAG: &str = "topology.kubernetes.io/region";

pub const SPEC: Spec = Spec {
    noun: "instance profile",
    id_prefix: None,
    place: Place::NoVpc(Search {
        through: Through::Profiles(is_worth_reading),
        has_creator: true,
        shows_life: false,
        users,
    }),
    removal: Removal::OptIn,
    takes_owner_tags: true,
    relate: Some(relate),
    judge: Some(judge),
    recheck: Recheck::Listing,
    busy_patience: USUAL_BUSY_PATIENCE,
    requests,
    delete_command: |object| {
        let is_empty = object.try_as_instance_profile_ref()?.roles.is_empty();
        is_empty.then_some("aws iam delete-instance-profile --instance-profile-name {id}")
    },
    listing: ApiCall::ListInstanceProfiles,
    reads: &[ApiCall::GetInstanceProfile],
    writes: &[ApiCall::RemoveRole, ApiCall::DeleteInstanceProfile],
    names_in_state: Some(NamesInState {
        resource_types: &["aws_iam_instance_profile", "awscc_iam_instance_profile"],
        attributes: &["id", "name"],
    }),
};

/// Tags cost one call per profile, so read only those that `owner_tags` could match or that are named `<cluster>_…`.
fn is_worth_reading(Job { scope, options, .. }: &Job, profile: &InstanceProfile) -> bool {
    let any_could_match =
        !scope.owner_tags.is_empty() && options.also_remove.contains(&Kind::InstanceProfile);
    any_could_match
        || profile
            .name
            .rsplit_once('_')
            .is_some_and(|(cluster, _)| scope.is_named(cluster))
}

fn users(object: &Object) -> Vec<(By, &str)> {
    Vec::from_iter(
        object
            .try_as_instance_profile_ref()
            .map(|it| (By::ProfileArn, it.arn.as_str())),
    )
}

fn relate(facts: &Facts, claims: &mut Claims) {
    claims.revise(Kind::InstanceProfile, |_, object, claim| {
        facts
            .scope
            .singles_out(object)
            .then(|| claim.clone().proven_by([Evidence::NamedProfile]))
    });
}

fn judge(facts: &Facts, claims: &Claims, verdicts: &mut dyn Verdicts) {
    for claimed @ (object, _) in claims.all(Kind::InstanceProfile) {
        let mut case = without_vpc::case(facts, verdicts, claimed, &users(object));
        if !facts.scope.singles_out(object) && !is_of_region(object, &facts.caller.region) {
            case.off_limits = Some(Reason::OtherRegion);
        }
        verdicts.judge(case);
    }
}

/// IAM is global, and cluster names repeat across regions.
fn is_of_region(object: &Object, region: &str) -> bool {
    match object.tag(REGION_TAG) {
        Some(tagged) => tagged == region,
        None => object
            .try_as_instance_profile_ref()
            .is_some_and(|profile| profile.path.split('/').any(|segment| segment == region)),
    }
}

fn requests(object: &Object) -> Vec<Request> {
    let name = || object.id().to_owned();
    let roles = object
        .try_as_instance_profile_ref()
        .into_iter()
        .flat_map(|it| &it.roles);
    roles
        .map(|role| Request::RemoveRole {
            profile: name(),
            role: role.clone(),
        })
        .chain([Request::DeleteInstanceProfile(name())])
        .collect()
}
