//! Checks a scope's VPC, security groups and cluster name against AWS before a run relies on them.

use std::collections::BTreeSet;
use std::time::Duration;

use futures::future::{self, BoxFuture};
use futures::{FutureExt, TryFutureExt, try_join};
use jiff::SignedDuration;
use tokio::time::{Instant, sleep};

use super::observe::cluster::live_alias;
use crate::sweep::cloud::client::Client;
use crate::sweep::kinds::spec::Through;
use crate::sweep::model::{
    By, CloudError, CloudResult, ClusterPart, ErrorKind, Group, Index, Kind, Object, Options,
    Scope, marks,
};

const YOUNG: SignedDuration = SignedDuration::from_hours(1);
const LISTING_LAG: Duration = Duration::from_secs(15);
const BETWEEN_ASKS: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, PartialEq)]
pub enum Rejection {
    Cloud(CloudError),
    NoVpc,
    NoGroup(String),
    GroupInOtherVpc {
        group: String,
        vpc: String,
    },
    GroupOfOtherAccount {
        group: String,
        account: String,
    },
    /// The guarded groups are tagged for other clusters. A mistyped name must not pass for a deleted cluster.
    OwnedByOthers(BTreeSet<String>),
    SeveralNames(BTreeSet<String>),
    NoName,
    LiveAlias(String),
}

impl From<CloudError> for Rejection {
    fn from(error: CloudError) -> Self {
        Self::Cloud(error)
    }
}

/// What may go wrong at destroy time.
#[derive(Clone, Debug, PartialEq)]
pub enum Caution {
    Denied(Vec<CloudError>),
    /// The guard was created just after its cluster, which suggests that it depends on the cluster.
    YoungCluster,
    ClusterInOtherVpc(String),
    ReportsOnly,
}

/// What a missing VPC or guarded group means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    IsWrong,
    /// Terraform may just have made it, and EC2 lists a new one late.
    MayBeNew,
    /// Account and region are known to be right, so a destroy has deleted it.
    IsDeleted,
}

/// Fills in the VPC's tags. If the scope has no name, it gets the one in the guarded groups' `owned` tag.
pub async fn identify(
    client: &Client,
    scope: &mut Scope,
    missing: Missing,
) -> Result<(), Rejection> {
    let (client, began) = (client.patient(), Instant::now());
    loop {
        match identify_once(&client, scope, missing).await {
            Err(Rejection::NoVpc | Rejection::NoGroup(_))
                if missing == Missing::MayBeNew && began.elapsed() < LISTING_LAG =>
            {
                sleep(BETWEEN_ASKS).await
            }
            identified => return identified,
        }
    }
}

async fn identify_once(
    client: &Client,
    scope: &mut Scope,
    missing: Missing,
) -> Result<(), Rejection> {
    let vpc = [scope.vpc_id.as_str()];
    let ids = Vec::from_iter(scope.guarded_groups.iter().map(String::as_str));
    let (vpcs, mut groups) = try_join!(
        client.list(Kind::Vpc, By::Id, &vpc),
        client.groups(By::Id, &ids)
    )?;
    groups.retain(|group| scope.guarded_groups.contains(&group.id));
    let vpc = vpcs.iter().find(|found| found.id() == scope.vpc_id);
    scope.vpc_tags = vpc.and_then(Object::tags).cloned().unwrap_or_default();
    if missing != Missing::IsDeleted {
        if vpc.is_none() {
            return Err(Rejection::NoVpc);
        }
        if let Some(id) = ids
            .iter()
            .find(|id| groups.iter().all(|group| group.id != **id))
        {
            return Err(Rejection::NoGroup((*id).to_owned()));
        }
    }
    for group in &groups {
        if group.owner_id != client.caller.account_id {
            return Err(Rejection::GroupOfOtherAccount {
                group: group.id.clone(),
                account: group.owner_id.clone(),
            });
        }
        if group.vpc_id != scope.vpc_id {
            return Err(Rejection::GroupInOtherVpc {
                group: group.id.clone(),
                vpc: group.vpc_id.clone(),
            });
        }
    }
    scope.cluster_name = cluster_name(scope, &groups)?;
    Ok(())
}

fn cluster_name(scope: &Scope, groups: &[Group]) -> Result<Option<String>, Rejection> {
    let owners = |group: &Group| BTreeSet::from_iter(marks::owners(&group.tags).map(str::to_owned));
    if let Some(name) = &scope.cluster_name {
        let others = scope.other_owners(groups.iter());
        return if others.is_empty() {
            Ok(Some(name.clone()))
        } else {
            Err(Rejection::OwnedByOthers(others))
        };
    }
    let mut names: BTreeSet<String> = groups.iter().flat_map(owners).collect();
    match names.len() {
        0 if scope.owner_tags.is_empty() => Err(Rejection::NoName),
        0 | 1 => Ok(names.pop_first()),
        _ => Err(Rejection::SeveralNames(names)),
    }
}

/// Tries the reads that a destroy will need. A live alias is an error, and any other problem a caution.
pub async fn rehearse(
    client: &Client,
    scope: &Scope,
    options: &Options,
) -> Result<Vec<Caution>, Rejection> {
    let cluster = async {
        match &scope.cluster_name {
            Some(name) => client.cluster(name).await,
            None => Ok(None),
        }
    };
    let (reads, cluster, alias) = futures::join!(
        future::join_all(reads(client, scope, options)),
        cluster,
        live_alias(client, scope)
    );
    if let Ok(Some(name)) = alias {
        return Err(Rejection::LiveAlias(name));
    }
    let errors = reads
        .into_iter()
        .filter_map(Result::err)
        .chain(cluster.clone().err());
    let denied: Vec<_> = errors
        .filter(|error| error.kind == ErrorKind::Denied)
        .collect();
    let mut cautions = Vec::from_iter((!denied.is_empty()).then_some(Caution::Denied(denied)));
    if let Ok(Some(cluster)) = cluster {
        let is_young = cluster
            .created
            .is_some_and(|created| client.now().duration_since(created) < YOUNG);
        match cluster.vpc_id {
            Some(vpc_id) if vpc_id != scope.vpc_id => {
                cautions.push(Caution::ClusterInOtherVpc(vpc_id))
            }
            _ if cluster.status == "ACTIVE" && is_young => cautions.push(Caution::YoungCluster),
            _ => {}
        }
    }
    cautions.extend(scope.can_only_report().then_some(Caution::ReportsOnly));
    Ok(cautions)
}

fn reads<'a>(
    client: &'a Client,
    scope: &'a Scope,
    options: &Options,
) -> Vec<BoxFuture<'a, CloudResult<()>>> {
    fn read<'a, T: 'a>(
        call: impl Future<Output = CloudResult<T>> + Send + 'a,
    ) -> BoxFuture<'a, CloudResult<()>> {
        call.map_ok(drop).boxed()
    }
    let (vpc, any_key) = (scope.vpc_id.as_str(), &[marks::KEEP_TAG]);
    let mut reads = vec![
        read(async move { client.instances(By::Vpc, &[vpc]).await }),
        read(async move { client.interfaces(By::Vpc, &[vpc]).await }),
        read(async move { client.groups(By::Vpc, &[vpc]).await }),
        read(client.balancers(Some(vpc))),
        read(client.target_groups(|_| false)),
    ];
    reads.extend(scope.guarded_groups.first().map(|id| {
        read(async move { client.list(Kind::SecurityGroupRule, By::Group, &[id]).await })
    }));
    for part in [
        ClusterPart::NodeGroup,
        ClusterPart::FargateProfile,
        ClusterPart::Addon,
    ] {
        reads.extend(
            scope
                .cluster_name
                .as_ref()
                .map(|name| read(client.index(Index::Parts(name, part)))),
        );
    }
    for (kind, search) in Kind::without_vpc().filter(|(kind, _)| options.removes(*kind)) {
        reads.push(match search.through {
            Through::TagKeys => read(client.list(kind, By::TagKey, any_key)),
            Through::Profiles(_) => read(client.instance_profiles()),
        });
    }
    reads.extend(
        scope
            .instance_profile_names
            .first()
            .map(|name| read(client.instance_profile(name))),
    );
    reads
}
