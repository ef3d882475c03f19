//! Reads an object again just before its removal: its current state, its protection, and what it sends traffic to.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use futures::future::try_join_all;
use futures::try_join;
use tokio::time::Instant;

use super::observe::balancers::read_missing_tags;
use crate::sweep::cloud::client::Client;
use crate::sweep::kinds::spec::Reread;
use crate::sweep::model::{
    ApiCall, Balancer, BalancerType, By, CloudResult, EndpointService, ErrorKind, Health,
    Inspection, Inventory, Key, Object, Protection, Request, Target, TargetGroup, Values,
};

/// What one call can read again of several objects of one kind.
pub struct Batch {
    pub began: Instant,
    asked: HashSet<Key>,
    current: HashMap<Key, Object>,
    services: Vec<EndpointService>,
}

impl Batch {
    /// Covers as many of `queue` as one call can.
    pub async fn read(
        client: &Client,
        how: Reread,
        queue: impl Iterator<Item = &Object>,
    ) -> CloudResult<Self> {
        let began = Instant::now();
        let objects = Vec::from_iter(queue.take(Values::PER_TAG_CALL));
        let (current, services) = try_join!(
            reread(client, how, &objects),
            endpoint_services(client, &objects)
        )?;
        Ok(Self {
            began,
            asked: objects.iter().map(|it| it.key()).collect(),
            current,
            services,
        })
    }

    pub fn covers(&self, object: &Object) -> bool {
        self.asked.contains(&object.key())
    }

    /// The object as it now is, when that was read, and the endpoint service that it is behind.
    pub fn of(&self, object: &Object) -> (Option<Object>, Instant, Option<String>) {
        (
            self.current.get(&object.key()).cloned(),
            self.began,
            service_of(&self.services, object),
        )
    }
}

/// The action that paces an object's removal, and about how many calls of it that takes.
pub fn cost(inventory: &Inventory, object: &Object) -> (ApiCall, u32) {
    if let Some(balancer) = object.try_as_balancer_ref().filter(|it| !it.is_classic()) {
        let groups = inventory
            .target_groups
            .iter()
            .filter(|it| it.balancer_arns.contains(&balancer.id));
        return (
            ApiCall::DescribeTargetHealth,
            groups.fold(2, |calls, _| calls + 1),
        );
    }
    let requests = (object.kind().spec().requests)(object);
    (
        requests
            .last()
            .map_or(ApiCall::DeleteGroup, Request::api_call),
        1,
    )
}

fn service_of(services: &[EndpointService], object: &Object) -> Option<String> {
    services
        .iter()
        .find(|it| it.balancer_arns.contains(object.id()))
        .map(|it| it.id.clone())
}

/// `objects`, which are of one kind, as they are now. Those that are gone are left out.
async fn reread(
    client: &Client,
    how: Reread,
    objects: &[&Object],
) -> CloudResult<HashMap<Key, Object>> {
    fn by_key<T>(items: Vec<T>, wrap: fn(Arc<T>) -> Object) -> HashMap<Key, Object> {
        let objects = items.into_iter().map(Arc::new).map(wrap);
        objects.map(|object| (object.key(), object)).collect()
    }
    let ids = Vec::from_iter(objects.iter().map(|object| object.id()));
    Ok(match how {
        Reread::Listing(kind) => {
            let listed = client.list(kind, By::Id, &ids).await?.into_iter();
            listed.map(|object| (object.key(), object)).collect()
        }
        Reread::Balancers => {
            let judged = objects
                .iter()
                .filter_map(|object| object.try_as_balancer_ref());
            let (classic, modern): (Vec<_>, Vec<_>) = judged.partition(|it| it.is_classic());
            // A Classic Load Balancer is deleted by name, and a new one may have taken that name.
            let names = Vec::from_iter(classic.iter().map(|balancer| balancer.id.as_str()));
            let mut balancers = client.classic_balancers_named(&names).await?;
            balancers.extend(modern.into_iter().map(|balancer| Balancer {
                tags: None,
                ..Balancer::clone(balancer)
            }));
            read_missing_tags(client, &mut balancers, &mut []).await?;
            by_key(balancers, Object::Balancer)
        }
        Reread::TargetGroups => {
            let judged = objects
                .iter()
                .filter_map(|object| object.try_as_target_group_ref());
            let mut groups = Vec::from_iter(judged.map(|group| TargetGroup {
                tags: None,
                ..TargetGroup::clone(group)
            }));
            read_missing_tags(client, &mut [], &mut groups).await?;
            by_key(groups, Object::TargetGroup)
        }
    })
}

/// Inspects each object. Leaves out those that are gone by now, and kinds that need no inspection.
pub async fn inspect(
    client: &Client,
    inventory: &Inventory,
    objects: &[&Object],
) -> CloudResult<HashMap<Key, Inspection>> {
    let services = endpoint_services(client, objects).await?;
    let inspections =
        try_join_all(objects.iter().map(|object| one(client, inventory, object))).await?;
    Ok(objects
        .iter()
        .zip(inspections)
        .filter_map(|(object, inspection)| {
            Some((
                object.key(),
                Inspection {
                    endpoint_service: service_of(&services, object),
                    ..inspection?
                },
            ))
        })
        .collect())
}

/// Read only to explain the blocker early: AWS itself refuses to delete a load balancer behind an endpoint service.
async fn endpoint_services(
    client: &Client,
    objects: &[&Object],
) -> CloudResult<Vec<EndpointService>> {
    let is_network = |object: &&Object| matches!(object, Object::Balancer(balancer) if balancer.balancer_type == BalancerType::Network);
    if !objects.iter().any(is_network) {
        return Ok(Vec::new());
    }
    match client.endpoint_services().await {
        Err(error) if matches!(error.kind, ErrorKind::Denied | ErrorKind::Other) => Ok(Vec::new()),
        listed => listed,
    }
}

async fn fronting(
    client: &Client,
    inventory: &Inventory,
    balancer: &Balancer,
) -> CloudResult<BTreeSet<String>> {
    let mut arns = BTreeSet::new();
    let could_target_it = |group: &&Arc<TargetGroup>| {
        group.targets_balancers && balancer.balancer_type == BalancerType::Application
    };
    for group in inventory.target_groups.iter().filter(could_target_it) {
        if client
            .targets(&group.arn)
            .await?
            .iter()
            .flatten()
            .any(|target| target.id == balancer.id)
        {
            arns.extend(group.balancer_arns.iter().cloned());
        }
    }
    Ok(arns)
}

async fn targets_of(
    client: &Client,
    inventory: &Inventory,
    balancer_arn: &str,
) -> CloudResult<Vec<Target>> {
    // Use both listings: a target group may have been attached since the look, and either may be stale.
    let current = client.target_groups_of(balancer_arn).await?;
    let listed = inventory
        .target_groups
        .iter()
        .filter(|group| group.balancer_arns.contains(balancer_arn));
    let arns = BTreeSet::from_iter(
        listed
            .map(AsRef::as_ref)
            .chain(&current)
            .map(|group| &group.arn),
    );
    let targets: Vec<_> = arns.into_iter().map(|arn| client.targets(arn)).collect();
    Ok(try_join_all(targets)
        .await?
        .into_iter()
        .flatten()
        .flatten()
        .collect())
}

/// Inspects one object. The caller fills in `endpoint_service`.
pub async fn one(
    client: &Client,
    inventory: &Inventory,
    object: &Object,
) -> CloudResult<Option<Inspection>> {
    let mut inspection = Inspection::default();
    let mut instance_ids = BTreeSet::new();
    let (protections, targets) = if let Some(instance) = object.try_as_instance_ref() {
        (client.instance_protections(&instance.id).await?, Vec::new())
    } else if let Some(classic) = object.try_as_balancer_ref().filter(|it| it.is_classic()) {
        instance_ids.clone_from(&classic.instances);
        (Some(Vec::new()), Vec::new())
    } else if let Some(balancer) = object.try_as_balancer_ref() {
        inspection.fronted_by = fronting(client, inventory, balancer).await?;
        let (is_protected, targets) = try_join!(
            client.balancer_is_protected(&balancer.id),
            targets_of(client, inventory, &balancer.id)
        )?;
        (
            is_protected.map(|is_on| Vec::from_iter(is_on.then_some(Protection::Deletion))),
            targets,
        )
    } else if let Some(group) = object.try_as_target_group_ref() {
        let targets = client.targets(&group.arn).await?;
        (
            targets.is_some().then(Vec::new),
            targets.unwrap_or_default(),
        )
    } else {
        return Ok(None);
    };
    let Some(protections) = protections else {
        return Ok(None);
    };
    inspection.protections = protections;
    // A network balancer serves whatever the application balancer behind it serves.
    let behind = targets
        .iter()
        .filter(|target| target.id.contains(":loadbalancer/"))
        .map(|target| targets_of(client, inventory, &target.id));
    let behind = try_join_all(behind.collect::<Vec<_>>()).await?;
    for target in targets.into_iter().chain(behind.into_iter().flatten()) {
        if target.id.starts_with("i-") {
            instance_ids.insert(target.id);
        } else {
            inspection.targets.insert((
                target.id,
                if target.healthy {
                    Health::Healthy
                } else {
                    Health::Other
                },
            ));
        }
    }
    inspection.instances = client
        .instances(By::Id, &Vec::from_iter(&instance_ids))
        .await?;
    inspection
        .instances
        .retain(|instance| instance_ids.contains(&instance.id));
    Ok(Some(inspection))
}
