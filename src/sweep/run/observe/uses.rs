//! The reads that only the signs of a name's use need. They are made once EKS and the members no
//! longer say that the cluster lives, and only as far as they could show anything.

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

/// `facts` has the uses of the look before.
pub async fn read(client: &Client, facts: LifeFacts<'_>) -> CloudResult<Uses> {
    let others = OtherWorkloads::of(facts);
    let could_be_asleep = others.record == Record::None;
    // Its attached volumes may be all that shows a cluster which is not EKS's.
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
            others.may_be_other_makers(),
        );
        match read.await {
            // With a record in EKS the read is only a precaution.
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

/// Only what is said of Auto Scaling is filled in.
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
    // One that does not say where it is counts as here.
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

/// A call for each target group, so one is read again only if it showed life, if a new stranger has
/// come, or while EKS says `ACTIVE`. Each removal reads its own targets afresh.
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
    // One that is not found may just be too new, so the next look asks again.
    targets.extend(
        unread
            .into_iter()
            .zip(read)
            .filter_map(|(arn, read)| Some((arn.clone(), read?))),
    );
    Ok((targets, strangers))
}
