//! The clusters that only volumes, launch templates, instance profiles or target groups still name,
//! as after a destroy that deleted the VPC and kept a PVC's volume.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;
use itertools::Itertools;

use crate::sweep::cloud::client::Client;
use crate::sweep::creators;
use crate::sweep::kinds::spec::Through;
use crate::sweep::model::{CloudError, CloudResult, Kind, Object, Tags, marks};

/// The VPCs that are gone, and that a target group still names.
pub async fn deleted_vpcs(
    client: &Client,
    existing: &BTreeSet<String>,
) -> CloudResult<BTreeSet<String>> {
    let named = client
        .target_groups(|_| true)
        .await?
        .into_iter()
        .filter_map(|it| it.vpc_id);
    Ok(named.filter(|id| !existing.contains(id)).collect())
}

/// The cluster names on the region's objects that have no VPC. Each is only a lead, which its own look checks. Also
/// returns the listings that failed.
pub async fn names(client: &Client) -> (BTreeSet<String>, Vec<(Kind, CloudError)>) {
    let kinds = Kind::without_vpc().filter(|(_, search)| search.has_creator);
    let listings = kinds.map(async |(kind, search)| {
        let listed = client.list_all(kind, kind.spec().listing).await;
        let listed = listed.map_err(|error| (kind, error))?;
        let name_of = |object: &Object| match search.through {
            Through::TagKeys => {
                creators::signature(object)?;
                let owner = marks::all(object.tags()?).find(|it| it.owns())?;
                Some(owner.cluster.to_owned())
            }
            // A profile's tags cost a call, so go by its name: Karpenter's end in `_` and a number.
            Through::Profiles(_) => {
                let (cluster, hash) = object.name()?.rsplit_once('_')?;
                hash.parse::<u64>().ok().map(|_| cluster.to_owned())
            }
        };
        Ok(Vec::from_iter(listed.iter().filter_map(name_of)))
    });
    let listed = join_all(Vec::from_iter(listings)).await;
    let (names, unread): (Vec<_>, _) = listed.into_iter().partition_result();
    (names.into_iter().flatten().collect(), unread)
}

/// For each cluster name, the VPCs in which any tag or guard has it. A cluster scaled to zero may have left no other trace.
#[derive(Default)]
pub struct Mentions(BTreeMap<String, BTreeSet<String>>);

impl Mentions {
    pub fn note<'a>(&mut self, vpc_id: &str, tags: impl Iterator<Item = &'a Tags>) {
        self.note_names(vpc_id, tags.flat_map(marks::all).map(|it| it.cluster));
    }

    pub fn note_names<'a>(&mut self, vpc_id: &str, names: impl Iterator<Item = &'a str>) {
        for name in names {
            self.0
                .entry(name.to_owned())
                .or_default()
                .insert(vpc_id.to_owned());
        }
    }

    /// If there are none, a single empty id, which stands for no VPC.
    pub fn vpcs_of(&self, name: &str) -> BTreeSet<String> {
        self.0.get(name).cloned().unwrap_or([String::new()].into())
    }
}
