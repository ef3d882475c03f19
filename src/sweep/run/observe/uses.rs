//! Reads what could show that the cluster's name is in use: Auto Scaling groups, targets, and the users of volumes.
//! This is done only once EKS and the nodes show no life.

use std::collections::{BTreeSet, HashMap};

use futures::future::try_join_all;
use futures::try_join;
use jiff::SignedDuration;

use crate::sweep::cloud::client::Client;
use crate::sweep::decide::others::OtherWorkloads;
use crate::sweep::model::{
    ApiCall, By, CloudResult, Depth, ErrorKind, Instance, Kind, LifeFacts, Record, ScalingGroup,
    Scope, Target, Uses, marks,
};

const SCALING_FRESH: SignedDuration = SignedDuration::from_secs(10);

/// `facts.inventory.uses` is still that of the previous look.
pub async fn read(client: &Client, facts: LifeFacts<'_>) -> CloudResult<Uses> {
    let others = OtherWorkloads::of(facts);
    let could_be_asleep = others.record == Record::None;
    // Attached volumes may be the only sign of a cluster outside EKS, so their listing is required here.
    let unread_volumes = facts.inventory.unread_call(ApiCall::DescribeVolumes);
    if let Some(error) =
        unread_volumes.filter(|_| could_be_asleep && facts.scope.cluster_name.is_some())
    {
        return Err(error.clone());
    }
    let scaling = async {
        let read = with_scaling_groups(
            client,
            facts.scope,
            &facts.inventory.uses,
            others.may_be_non_eks(),
        );
        match read.await {
            // For a cluster that was in EKS this read is only a precaution, so it may be denied.
            Err(error) if !could_be_asleep && error.kind == ErrorKind::Denied => {
                Ok(Uses::default())
            }
            read => read,
        }
    };
    let (uses, volume_users, (targets, strangers)) = try_join!(
        scaling,
        volume_users(client, facts, &others),
        targets(client, facts, &others),
    )?;
    Ok(Uses {
        volume_users,
        targets,
        strangers,
        ..uses
    })
}

/// Reads the cluster's Auto Scaling groups. The other fields of the result are empty.
pub async fn with_scaling_groups(
    client: &Client,
    scope: &Scope,
    last: &Uses,
    could_be_asleep: bool,
) -> CloudResult<Uses> {
    let now = client.now();
    let mut uses = Uses::default();
    if !could_be_asleep {
        return Ok(uses);
    }
    if last
        .scaling_listed
        .is_some_and(|listed| now.duration_since(listed) < SCALING_FRESH)
    {
        return Ok(Uses {
            scaling_groups: last.scaling_groups.clone(),
            scaling_listed: last.scaling_listed,
            scales_elsewhere: last.scales_elsewhere,
            ..uses
        });
    }
    let mut groups = client
        .scaling_groups(&marks::member_keys(scope.names()))
        .await?;
    groups.retain(|group| !group.is_being_deleted && scope.any_mark(&group.tags).is_some());
    let subnet_ids = BTreeSet::from_iter(groups.iter().flat_map(|it| &it.subnet_ids));
    let subnets = client
        .list(Kind::Subnet, By::Id, &Vec::from_iter(subnet_ids))
        .await?;
    // A group with no subnets counts as in this VPC.
    let is_here = |group: &ScalingGroup| {
        let mut own = subnets
            .iter()
            .filter(|it| group.subnet_ids.contains(it.id()));
        group.subnet_ids.is_empty() || own.any(|it| it.vpc_id() == Some(&scope.vpc_id))
    };
    uses.scales_elsewhere = !groups.iter().all(is_here);
    uses.scaling_groups = groups.iter().filter(|it| is_here(it)).cloned().collect();
    uses.scaling_listed = Some(now);
    Ok(uses)
}

async fn volume_users(
    client: &Client,
    facts: LifeFacts<'_>,
    others: &OtherWorkloads<'_>,
) -> CloudResult<Vec<Instance>> {
    let mut ids: BTreeSet<&str> = others.attached_volumes().map(|(_, id)| id).collect();
    for instance in &facts.inventory.instances {
        ids.remove(instance.id.as_str());
    }
    ids.retain(|id| !facts.history.is_terminated(id));
    client.instances(By::Id, &Vec::from_iter(ids)).await
}

/// Reads the targets. Each target group costs a call, so it is read again only if it showed life, if a new workload has
/// appeared, or while the teardown is only assumed. Each removal reads its own targets afresh.
async fn targets(
    client: &Client,
    facts: LifeFacts<'_>,
    others: &OtherWorkloads<'_>,
) -> CloudResult<(HashMap<String, Vec<Target>>, BTreeSet<String>)> {
    let (last, strangers) = (&facts.inventory.uses, others.could_be_served());
    let is_assumed = others.is_only_assumed_ending();
    let health_counts = others.any_health_counts();
    if strangers.is_empty() && !health_counts {
        return Ok(Default::default());
    }
    let has_newcomer = !strangers.is_subset(&last.strangers);
    let is_full = facts.inventory.depth >= Depth::Full;
    let showed_life = |known: &[Target]| {
        others.is_served(known) || (health_counts && known.iter().any(|it| it.healthy))
    };
    let is_due = |known: &[Target]| has_newcomer || (is_full && (is_assumed || showed_life(known)));
    let (mut targets, mut unread) = (HashMap::new(), Vec::new());
    for (group, _) in others.serving_groups() {
        match last.targets.get(&group.arn) {
            Some(known) if !is_due(known) => {
                targets.insert(group.arn.clone(), known.clone());
            }
            _ => unread.push(&group.arn),
        }
    }
    let read = try_join_all(Vec::from_iter(unread.iter().map(|arn| client.targets(arn)))).await?;
    // A target group that is not found may just be too new, so the next look asks again.
    targets.extend(
        unread
            .into_iter()
            .zip(read)
            .filter_map(|(arn, read)| Some((arn.clone(), read?))),
    );
    Ok((targets, strangers))
}
