//! Finds what uses a VPC with no ENI to show it, before `reap` deletes the VPC.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use futures::try_join;
use tokio::time::Instant;

use crate::sweep::cloud::client::Client;
use crate::sweep::model::{CloudResult, Group, Index, Object, Referrer, Resident, ScalingGroup};

/// The other services' listings are reused for this many times as long as they took. With thousands of Lambda
/// functions, listing them at every look would leave no evidence fresh enough for a removal.
const REUSE: u32 = 2;

/// What was last read. Some of it is too costly to read again at every look.
#[derive(Debug, Default)]
pub struct Residents {
    /// The VPC of each EKS cluster in the region.
    cluster_vpcs: BTreeMap<String, Option<String>>,
    scaling_groups: Vec<ScalingGroup>,
    referrers: Vec<Referrer>,
    referrers_expire: Option<Instant>,
}

impl Residents {
    pub async fn read(&mut self, client: &Client, vpc_id: &str) -> CloudResult<()> {
        let referrers = async {
            let began = Instant::now();
            if self.referrers_expire.is_none_or(|it| it <= began) {
                self.referrers = client.referrers(vpc_id).await?;
                self.referrers_expire = Some(Instant::now() + began.elapsed() * REUSE);
            }
            Ok(())
        };
        let clusters = update_clusters(client, &mut self.cluster_vpcs);
        (self.scaling_groups, (), ()) =
            try_join!(client.all_scaling_groups(), clusters, referrers)?;
        Ok(())
    }

    /// Those of the last reading that name the VPC, a part of its network or one of its security groups.
    pub fn of(&self, vpc_id: &str, network: &[Object], groups: &[Arc<Group>]) -> Vec<Resident> {
        let parts = network
            .iter()
            .map(Object::id)
            .chain(groups.iter().map(|it| it.id.as_str()));
        let parts: HashSet<&str> = parts.chain([vpc_id]).collect();
        let is_part = |id: &String| parts.contains(id.as_str());
        // A group with no subnets may get one from its launch template.
        let may_launch_here =
            |it: &&ScalingGroup| it.subnet_ids.is_empty() || it.subnet_ids.iter().any(is_part);
        let clusters = self
            .cluster_vpcs
            .iter()
            .filter(|(_, it)| it.as_deref() == Some(vpc_id));
        itertools::chain!(
            clusters.map(|(name, _)| Resident::Cluster(name.clone())),
            self.scaling_groups
                .iter()
                .filter(may_launch_here)
                .map(|it| Resident::ScalingGroup(it.name.clone())),
            self.referrers
                .iter()
                .filter(|it| it.ids.iter().any(is_part))
                .map(|it| it.resident.clone()),
        )
        .collect()
    }
}

/// Each cluster costs a call and never changes its VPC, so they are described again only when a new one appears.
async fn update_clusters(
    client: &Client,
    vpcs: &mut BTreeMap<String, Option<String>>,
) -> CloudResult<()> {
    let names = client.index(Index::Clusters).await?;
    vpcs.retain(|name, _| names.contains(name));
    if !names.iter().all(|it| vpcs.contains_key(it)) {
        let clusters = client.all_clusters().await?.into_iter();
        *vpcs = clusters.map(|(name, it)| (name, it.vpc_id)).collect();
    }
    Ok(())
}
