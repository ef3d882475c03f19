//! The kinds that have no VPC: launch templates, instance profiles, volumes and key pairs.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures::future::try_join_all;
use futures::try_join;
use tokio::time::timeout;

use crate::sweep::cloud::client::Client;
use crate::sweep::model::{
    ApiCall, By, CloudError, CloudResult, Depth, ErrorKind, Instance, InstanceProfile,
    InstanceState, Kind, Object, Scope, WithoutVpc, marks,
};

const KINDS: [(Kind, ApiCall); 4] = [
    (Kind::LaunchTemplate, ApiCall::DescribeLaunchTemplates),
    (Kind::InstanceProfile, ApiCall::ListInstanceProfiles),
    (Kind::Volume, ApiCall::DescribeVolumes),
    (Kind::KeyPair, ApiCall::DescribeKeyPairs),
];

/// A kind that is only reported must not hold a teardown up, as when IAM cannot be reached.
const REPORTING_PATIENCE: Duration = Duration::from_secs(10);

pub async fn list(
    client: &Client,
    scope: &Scope,
    last: &WithoutVpc,
    depth: Depth,
) -> CloudResult<WithoutVpc> {
    if depth == Depth::Quick {
        return Ok(last.clone());
    }
    let listings = KINDS.map(|(kind, api_call)| async move {
        if scope.removes(kind) {
            return Ok((list_kind(client, scope, kind).await?, None));
        }
        if depth < Depth::Everything {
            let objects = last
                .objects
                .iter()
                .filter(|object| object.kind() == kind)
                .cloned()
                .collect();
            return Ok((
                objects,
                last.unlisted
                    .iter()
                    .find(|error| error.api_call == api_call)
                    .cloned(),
            ));
        }
        let late = CloudError {
            api_call,
            kind: ErrorKind::Transient,
            message: "no reply in time".to_owned(),
        };
        Ok(
            match timeout(REPORTING_PATIENCE, list_kind(client, scope, kind))
                .await
                .unwrap_or(Err(late))
            {
                Ok(objects) => (objects, None),
                Err(error) => (Vec::new(), Some(CloudError { api_call, ..error })),
            },
        )
    });
    let (listings, named) = try_join!(
        try_join_all(listings),
        profiles_named(client, &scope.instance_profile_names)
    )?;

    let mut without_vpc = WithoutVpc::default();
    for (objects, unlisted) in listings {
        without_vpc.objects.extend(
            objects
                .into_iter()
                .filter(|object| is_selected(scope, object) && !is_named(scope, object)),
        );
        without_vpc.unlisted.extend(unlisted);
    }
    without_vpc.objects.extend(named);
    without_vpc.objects.sort_by_key(Object::key);
    without_vpc.objects.dedup_by_key(|object| object.key());

    let enabled: Vec<_> = without_vpc
        .objects
        .iter()
        .filter(|object| scope.removes(object.kind()) || is_named(scope, object))
        .collect();
    if !enabled.is_empty() {
        (without_vpc.users, without_vpc.namesake_members) =
            try_join!(users(client, &enabled), has_namesake_members(client, scope))?;
    }
    Ok(without_vpc)
}

fn is_selected(scope: &Scope, object: &Object) -> bool {
    object.tags().is_some_and(|tags| {
        marks::own(scope, tags).is_some() || scope.matching_owner_tags(tags).is_some()
    })
}

fn is_named(scope: &Scope, object: &Object) -> bool {
    object.kind() == Kind::InstanceProfile && scope.instance_profile_names.contains(object.id())
}

async fn list_kind(client: &Client, scope: &Scope, kind: Kind) -> CloudResult<Vec<Object>> {
    fn objects<T>(items: Vec<T>, wrap: fn(Arc<T>) -> Object) -> Vec<Object> {
        items.into_iter().map(Arc::new).map(wrap).collect()
    }
    let keys = marks::selecting_keys(scope);
    let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
    match kind {
        Kind::LaunchTemplate => Ok(objects(
            client.launch_templates(&keys).await?,
            Object::LaunchTemplate,
        )),
        Kind::Volume => Ok(objects(client.volumes(&keys).await?, Object::Volume)),
        Kind::KeyPair if !scope.owner_tags.is_empty() => {
            Ok(objects(client.key_pairs(&keys).await?, Object::KeyPair))
        }
        Kind::InstanceProfile if !keys.is_empty() => {
            let listed = client.instance_profiles().await?.into_iter();
            let candidates = listed
                .filter(|profile| is_worth_reading(scope, profile))
                .map(|profile| profile.name);
            profiles_named(client, &candidates.collect()).await
        }
        _ => Ok(Vec::new()),
    }
}

/// Tags cost one call a profile.
fn is_worth_reading(scope: &Scope, profile: &InstanceProfile) -> bool {
    let any_could_match = !scope.owner_tags.is_empty() && scope.removes(Kind::InstanceProfile);
    any_could_match
        || profile
            .name
            .rsplit_once('_')
            .is_some_and(|(cluster, _)| scope.is_named(cluster))
}

async fn profiles_named(client: &Client, names: &BTreeSet<String>) -> CloudResult<Vec<Object>> {
    let profiles = try_join_all(names.iter().map(|name| client.instance_profile(name))).await?;
    // IAM finds names in any case; only the exact one was asked for.
    let exact = profiles
        .into_iter()
        .flatten()
        .filter(|profile| names.contains(&profile.name));
    Ok(exact.map(Arc::new).map(Object::InstanceProfile).collect())
}

async fn users(client: &Client, objects: &[&Object]) -> CloudResult<Vec<Instance>> {
    let (mut profile_arns, mut key_names, mut ids) = (Vec::new(), Vec::new(), Vec::new());
    for object in objects {
        match object {
            Object::InstanceProfile(profile) => profile_arns.push(profile.arn.as_str()),
            Object::KeyPair(pair) => key_names.push(pair.name.as_str()),
            Object::Volume(volume) => ids.extend(volume.instances.iter().map(String::as_str)),
            _ => {}
        }
    }
    let (by_profile, by_key, by_id) = try_join!(
        client.instances(By::ProfileArn, &profile_arns),
        client.instances(By::KeyName, &key_names),
        client.instances(By::Id, &ids)
    )?;
    let mut users: Vec<_> = by_profile
        .into_iter()
        .chain(by_key)
        .chain(by_id)
        .filter(|user| user.state != InstanceState::Terminated)
        .collect();
    users.sort_by(|a, b| a.id.cmp(&b.id));
    users.dedup_by(|a, b| a.id == b.id);
    Ok(users)
}

/// EKS does not know of a kOps or OpenShift cluster that has the same name.
async fn has_namesake_members(client: &Client, scope: &Scope) -> CloudResult<bool> {
    let names: BTreeSet<&str> = scope.names().chain(scope.owner_tag_clusters()).collect();
    let keys: BTreeSet<String> = names
        .iter()
        .flat_map(|name| {
            [
                format!("{}{name}", marks::CLUSTER_KEY_PREFIX),
                marks::LEGACY_KEY.to_owned(),
            ]
        })
        .collect();
    let instances = client
        .instances(By::TagKey, &Vec::from_iter(keys.iter().map(String::as_str)))
        .await?;
    Ok(instances.iter().any(|instance| {
        let elsewhere = instance
            .vpc_id
            .as_ref()
            .is_some_and(|vpc_id| *vpc_id != scope.vpc_id);
        elsewhere
            && instance.state == InstanceState::Live
            && marks::all(&instance.tags).any(|mark| mark.owns() && names.contains(mark.cluster))
    }))
}
