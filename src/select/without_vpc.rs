//! The clusters that only volumes, launch templates, instance profiles or target groups still name,
//! as after a destroy that deleted the VPC and kept a PVC's volume.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;
use itertools::Itertools;

use crate::sweep::cloud::client::Client;
use crate::sweep::creators;
use crate::sweep::kinds::spec::Through;
use crate::sweep::model::{CloudError, CloudResult, ClusterNames, Kind, Object, Tags, marks};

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

/// A cluster name and a VPC id, which is empty for no VPC.
type Place = (String, String);

/// Why a name is surveyed in a VPC where no object of its own was found.
#[derive(PartialEq)]
pub enum Lead {
    /// An object with no VPC has the name.
    Object,
    /// One of its aliases is surveyed there, and must stay while it lives.
    Alias,
}

/// For each cluster name, the VPCs in which any tag has it. A cluster scaled to zero may have left no other trace.
#[derive(Default)]
pub struct Mentions(BTreeMap<String, BTreeSet<String>>);

impl Mentions {
    pub fn note<'a>(&mut self, vpc_id: &str, tags: impl Iterator<Item = &'a Tags>) {
        for mark in tags.flat_map(marks::all) {
            self.0
                .entry(mark.cluster.to_owned())
                .or_default()
                .insert(vpc_id.to_owned());
        }
    }

    /// What is still to be surveyed, given the `names` on objects with no VPC and the clusters that guards or a saved
    /// plan know of.
    pub fn leads(
        &self,
        names: &BTreeSet<String>,
        surveyed: &BTreeSet<Place>,
        known: &[ClusterNames],
    ) -> BTreeMap<Place, Lead> {
        let has_objects_in_vpc = BTreeSet::from_iter(surveyed.iter().map(|(name, _)| name));
        let mut leads = BTreeMap::new();
        for name in names {
            let known_as = known.iter().filter(|it| it.all().contains(name));
            let mut vpc_ids = BTreeSet::from_iter(known_as.map(|it| it.vpc_id.clone()));
            if !has_objects_in_vpc.contains(name) {
                vpc_ids.extend(self.0.get(name).into_iter().flatten().cloned());
                if vpc_ids.is_empty() {
                    vpc_ids.insert(String::new());
                }
            }
            leads.extend(
                vpc_ids
                    .into_iter()
                    .map(|id| ((name.clone(), id), Lead::Object)),
            );
        }
        for cluster in known {
            let place = |name: &String| (name.clone(), cluster.vpc_id.clone());
            let mut aliases = cluster.aliases.iter().map(place);
            if aliases.any(|it| surveyed.contains(&it) || leads.contains_key(&it)) {
                leads.insert(place(&cluster.name), Lead::Alias);
            }
        }
        leads.retain(|place, _| !surveyed.contains(place));
        leads
    }
}
