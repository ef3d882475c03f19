//! The second reading that comes just before a removal: the object as it is now, its protection,
//! and what it sends traffic to.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use futures::future::try_join_all;
use futures::try_join;

use super::observe::balancers::read_missing_tags;
use crate::sweep::cloud::client::Client;
use crate::sweep::model::{
    Balancer, BalancerType, By, CloudResult, EndpointService, ErrorKind, Health, Inspection,
    Inventory, Key, Kind, Object, Target, TargetGroup,
};

/// The kinds whose verdict is not final until they are inspected.
pub fn is_needed(kind: Kind) -> bool {
    matches!(
        kind,
        Kind::LoadBalancer | Kind::TargetGroup | Kind::Instance
    )
}

/// Interfaces, instances, balancers and target groups as they are now. Those that are gone are left out.
pub async fn reread(client: &Client, objects: &[&Object]) -> CloudResult<HashMap<Key, Object>> {
    let (mut interfaces, mut instances, mut classic_names) = (Vec::new(), Vec::new(), Vec::new());
    let (mut balancers, mut target_groups) = (Vec::new(), Vec::new());
    for object in objects {
        match object {
            Object::Interface(_) => interfaces.push(object.id()),
            Object::Instance(_) => instances.push(object.id()),
            // It is deleted by name, which another balancer may have taken.
            Object::Balancer(balancer) if balancer.is_classic() => classic_names.push(object.id()),
            Object::Balancer(balancer) => balancers.push(Balancer {
                tags: None,
                ..Balancer::clone(balancer)
            }),
            Object::TargetGroup(group) => target_groups.push(TargetGroup {
                tags: None,
                ..TargetGroup::clone(group)
            }),
            _ => {}
        }
    }
    let (interfaces, instances, classic) = try_join!(
        client.interfaces(By::Id, &interfaces),
        client.instances(By::Id, &instances),
        client.classic_balancers_named(&classic_names),
    )?;
    balancers.extend(classic);
    read_missing_tags(client, &mut balancers, &mut target_groups).await?;

    let fresh = (interfaces.into_iter().map(Arc::new).map(Object::Interface))
        .chain(instances.into_iter().map(Arc::new).map(Object::Instance))
        .chain(balancers.into_iter().map(Arc::new).map(Object::Balancer))
        .chain(
            target_groups
                .into_iter()
                .map(Arc::new)
                .map(Object::TargetGroup),
        );
    Ok(fresh.map(|object| (object.key(), object)).collect())
}

/// Those that vanish meanwhile, and kinds that need no inspection, are left out.
pub async fn inspect(
    client: &Client,
    inventory: &Inventory,
    objects: &[&Object],
) -> CloudResult<HashMap<Key, Inspection>> {
    let services = endpoint_services(client, objects).await?;
    let inspections = try_join_all(
        objects
            .iter()
            .map(|object| inspect_one(client, inventory, &services, object)),
    )
    .await?;
    Ok(objects
        .iter()
        .zip(inspections)
        .filter_map(|(object, inspection)| Some((object.key(), inspection?)))
        .collect())
}

/// Only to say so early: AWS itself refuses to delete a balancer behind an endpoint service.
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
    let groups = inventory
        .target_groups
        .iter()
        .filter(|group| group.balancer_arns.contains(balancer_arn));
    let targets: Vec<_> = groups.map(|group| client.targets(&group.arn)).collect();
    Ok(try_join_all(targets)
        .await?
        .into_iter()
        .flatten()
        .flatten()
        .collect())
}

async fn inspect_one(
    client: &Client,
    inventory: &Inventory,
    services: &[EndpointService],
    object: &Object,
) -> CloudResult<Option<Inspection>> {
    let mut inspection = Inspection::default();
    let mut instance_ids = BTreeSet::new();
    let (protected, targets) = match object {
        Object::Instance(instance) => (
            client.instance_is_protected(&instance.id).await?,
            Vec::new(),
        ),
        Object::Balancer(balancer) if balancer.is_classic() => {
            instance_ids.clone_from(&balancer.instances);
            (Some(false), Vec::new())
        }
        Object::Balancer(balancer) => {
            let service = services
                .iter()
                .find(|service| service.balancer_arns.contains(&balancer.id));
            inspection.endpoint_service = service.map(|service| service.id.clone());
            inspection.fronted_by = fronting(client, inventory, balancer).await?;
            try_join!(
                client.balancer_is_protected(&balancer.id),
                targets_of(client, inventory, &balancer.id)
            )?
        }
        Object::TargetGroup(group) => match client.targets(&group.arn).await? {
            Some(targets) => (Some(false), targets),
            None => return Ok(None),
        },
        _ => return Ok(None),
    };
    let Some(protected) = protected else {
        return Ok(None);
    };
    inspection.protected = protected;
    // A network balancer serves whatever the application balancer behind it serves.
    let behind = targets
        .iter()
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
        .instances(
            By::Id,
            &Vec::from_iter(instance_ids.iter().map(String::as_str)),
        )
        .await?;
    inspection
        .instances
        .retain(|instance| instance_ids.contains(&instance.id));
    Ok(Some(inspection))
}
