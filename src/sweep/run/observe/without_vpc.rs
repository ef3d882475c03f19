//! Lists the kinds that have no VPC, such as volumes and instance profiles.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use futures::future::try_join_all;
use futures::try_join;
use tokio::time::timeout;

use crate::sweep::cloud::client::Client;
use crate::sweep::kinds::spec::{Search, Through};
use crate::sweep::model::{
    By, CloudError, CloudResult, Depth, ErrorKind, Instance, InstanceState, Inventory, Job, Kind,
    Object, Scope, WithoutVpc, marks,
};

/// A kind that is only reported must not hold a teardown up, as when IAM cannot be reached.
const REPORTING_PATIENCE: Duration = Duration::from_secs(10);

/// Also returns the optional listings that failed.
pub async fn list(
    client: &Client,
    job: &Job,
    last: &Inventory,
    depth: Depth,
) -> CloudResult<(WithoutVpc, Vec<CloudError>)> {
    let Job { scope, options, .. } = job;
    if depth == Depth::Quick {
        let unread =
            Kind::without_vpc().filter_map(|(kind, _)| last.unread_call(kind.spec().listing));
        return Ok((last.without_vpc.clone(), unread.cloned().collect()));
    }
    let listings = Kind::without_vpc().map(|(kind, search)| async move {
        let api_call = kind.spec().listing;
        if options.removes(kind) {
            return Ok((find(client, job, kind, search).await?, None));
        }
        if depth < Depth::Everything {
            let objects = last
                .without_vpc
                .objects
                .iter()
                .filter(|it| it.kind() == kind);
            return Ok((
                objects.cloned().collect(),
                last.unread_call(api_call).cloned(),
            ));
        }
        let listed = if search.shows_life {
            find(client, job, kind, search).await
        } else {
            find_briefly(client, job, kind, search).await
        };
        match listed {
            Ok(objects) => Ok((objects, None)),
            Err(error) if search.shows_life && error.kind != ErrorKind::Denied => Err(error),
            Err(error) => Ok((Vec::new(), Some(CloudError { api_call, ..error }))),
        }
    });
    let (listings, named) = try_join!(
        try_join_all(listings),
        profiles_named(client, &scope.instance_profile_names)
    )?;

    let (mut without_vpc, mut unread) = (WithoutVpc::default(), Vec::new());
    for (objects, error) in listings {
        without_vpc.objects.extend(
            objects
                .into_iter()
                .filter(|object| is_selected(scope, object) && !scope.singles_out(object)),
        );
        unread.extend(error);
    }
    without_vpc.objects.extend(named);
    without_vpc.objects.sort_by_key(Object::key);
    without_vpc.objects.dedup_by_key(|object| object.key());

    let enabled: Vec<_> = without_vpc
        .objects
        .iter()
        .filter(|object| options.removes(object.kind()) || scope.singles_out(object))
        .collect();
    if !enabled.is_empty() {
        (without_vpc.users, without_vpc.namesake_members) =
            try_join!(users(client, &enabled), has_namesake_members(client, scope))?;
    }
    Ok((without_vpc, unread))
}

/// The volumes that would be deleted with the cluster's instances. They may lack its tags, so they are listed by id.
pub async fn of_instances(
    client: &Client,
    Job { scope, options, .. }: &Job,
    instances: &[Arc<Instance>],
    last: &Inventory,
    depth: Depth,
) -> CloudResult<Vec<Object>> {
    let may_end = options.removes(Kind::Instance) || options.removes(Kind::NodeGroup);
    let own = instances
        .iter()
        .filter(|it| may_end && is_selected(scope, &Object::Instance(Arc::clone(it))));
    let ids = BTreeSet::from_iter(
        own.flat_map(|it| &it.volumes_ending_with_it)
            .map(String::as_str),
    );
    if depth == Depth::Quick
        && ids.is_subset(&last.instance_volumes.iter().map(Object::id).collect())
    {
        return Ok(last.instance_volumes.clone());
    }
    client
        .list(Kind::Volume, By::Id, &Vec::from_iter(ids))
        .await
}

fn is_selected(scope: &Scope, object: &Object) -> bool {
    object.tags().is_some_and(|tags| {
        scope.own_mark(tags).is_some() || scope.matching_owner_tags(tags).is_some()
    })
}

async fn find_briefly(
    client: &Client,
    job: &Job,
    kind: Kind,
    search: &Search,
) -> CloudResult<Vec<Object>> {
    let late = CloudError {
        api_call: kind.spec().listing,
        kind: ErrorKind::Transient,
        message: "no reply in time".to_owned(),
    };
    timeout(REPORTING_PATIENCE, find(client, job, kind, search))
        .await
        .unwrap_or(Err(late))
}

async fn find(client: &Client, job: &Job, kind: Kind, search: &Search) -> CloudResult<Vec<Object>> {
    let keys = job.scope.selecting_keys();
    if keys.is_empty() || (!search.has_creator && job.scope.owner_tags.is_empty()) {
        return Ok(Vec::new());
    }
    match search.through {
        Through::TagKeys => client.list(kind, By::TagKey, &Vec::from_iter(keys)).await,
        Through::Profiles(is_worth_reading) => {
            let listed = client.instance_profiles().await?.into_iter();
            let candidates = listed
                .filter(|profile| is_worth_reading(job, profile))
                .map(|profile| profile.name);
            profiles_named(client, &candidates.collect()).await
        }
    }
}

async fn profiles_named(client: &Client, names: &BTreeSet<String>) -> CloudResult<Vec<Object>> {
    let profiles = try_join_all(names.iter().map(|name| client.instance_profile(name))).await?;
    // IAM ignores case in names, so drop any profile that is not an exact match.
    let exact = profiles
        .into_iter()
        .flatten()
        .filter(|profile| names.contains(&profile.name));
    Ok(exact.map(Arc::new).map(Object::InstanceProfile).collect())
}

async fn users(client: &Client, objects: &[&Object]) -> CloudResult<Vec<Instance>> {
    let mut wanted: BTreeMap<By, Vec<&str>> = BTreeMap::new();
    for (by, value) in objects
        .iter()
        .flat_map(|object| object.kind().spec().users_of(object))
    {
        wanted.entry(by).or_default().push(value);
    }
    let listings = wanted
        .iter()
        .map(|(by, values)| client.instances(*by, values));
    let listed = try_join_all(Vec::from_iter(listings))
        .await?
        .into_iter()
        .flatten();
    let mut users = Vec::from_iter(listed.filter(|user| user.state != InstanceState::Terminated));
    users.sort_by(|a, b| a.id.cmp(&b.id));
    users.dedup_by(|a, b| a.id == b.id);
    Ok(users)
}

/// Whether live nodes in another VPC have this cluster's name. EKS would not know of a kOps or OpenShift cluster.
async fn has_namesake_members(client: &Client, scope: &Scope) -> CloudResult<bool> {
    let names: BTreeSet<&str> = scope.names().chain(scope.owner_tag_clusters()).collect();
    let keys = marks::member_keys(names.iter().copied());
    let instances = client.instances(By::TagKey, &Vec::from_iter(&keys)).await?;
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
