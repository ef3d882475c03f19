//! The clusters that marks name, in one VPC or in a whole region. It never writes.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use futures::try_join;
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use super::outcome::{Ending, Outcome};
use super::sweeper::Sweeper;
use crate::sweep::cloud::client::Client;
use crate::sweep::cloud::pool::Sharing;
use crate::sweep::config::settings::Settings;
use crate::sweep::model::{
    By, CloudResult, Finding, Index, Keeps, NetworkKind, Object, Phase, Scope, Tags, marks,
};

/// Each cluster is judged on a copy of its whole VPC. This many objects are copied at a time.
const OBJECTS_AT_ONCE: usize = 20_000;

/// What holds for the dead alone.
#[derive(Default)]
pub struct Sparing {
    /// With no dated object, a cluster counts as old.
    pub younger_than: Duration,
    /// A scope that has nothing else.
    pub keeps: Scope,
}

/// One name in one VPC, or a VPC whose names could not be read.
#[derive(Clone, Debug)]
pub struct Entry {
    pub survey: Outcome,
    pub is_young: bool,
    taken: Timestamp,
}

impl Entry {
    pub fn has_failed(&self) -> bool {
        self.survey.ending != Ending::Surveyed
    }

    pub fn is_dead(&self) -> bool {
        !self.has_failed()
            && self
                .survey
                .status
                .as_ref()
                .is_some_and(|it| it.phase == Phase::Gone)
    }

    fn is_spared(&self) -> bool {
        let scope = &self.survey.scope;
        !self.is_dead() || self.is_young || Keeps::of(scope).cover_cluster(scope)
    }

    pub fn objects(&self) -> impl Iterator<Item = &Finding> {
        self.survey
            .findings
            .iter()
            .filter(|it| it.concerns_cluster())
    }

    /// What a sweep would remove, see released, or fail over as held. Only a dead cluster has any.
    pub fn leftovers(&self) -> Vec<&Finding> {
        let findings = &self.survey.findings;
        let held = BTreeSet::from_iter(self.survey.errors().flat_map(|it| &it.holds));
        let held = held.into_iter().filter_map(|key| findings.get(key));
        let mut leftovers = findings.pending(&self.survey.scope);
        leftovers.extend(held.filter(|it| it.reason.is_held_up()));
        leftovers.retain(|it| it.is_own() && self.is_dead());
        leftovers
    }

    /// That of its youngest dated object.
    pub fn age(&self) -> Option<Duration> {
        let youngest = self.objects().filter_map(|it| it.object.date()).max()?;
        Some(
            self.taken
                .duration_since(youngest)
                .try_into()
                .unwrap_or_default(),
        )
    }
}

/// Every name in every VPC of the region, by name. `settings` say what holds for them all.
pub async fn take(
    client: &Client,
    settings: &Settings,
    sparing: &Sparing,
) -> CloudResult<Vec<Entry>> {
    let census = Census {
        client: client.patient().shared(Sharing::Census),
        settings,
        sparing,
    };
    let mut entries = census.every_name().await?;
    census.add_keeps(&mut entries).await;
    census.spare_what_namesakes_share(&mut entries).await;
    entries.sort_by_cached_key(|it| {
        (
            it.survey.scope.cluster_name.clone(),
            it.survey.scope.vpc_id.clone(),
        )
    });
    Ok(entries)
}

struct Census<'a> {
    /// It keeps its answers, so a second look at a name costs no call.
    client: Client,
    settings: &'a Settings,
    sparing: &'a Sparing,
}

impl Census<'_> {
    async fn every_name(&self) -> CloudResult<Vec<Entry>> {
        // A policy that lacks the second then fails once, and not for each cluster.
        let (vpc_ids, _) = try_join!(
            self.client.index(Index::Vpcs),
            self.client.index(Index::Clusters)
        )?;
        let overviews = vpc_ids.into_iter().map(|vpc_id| {
            self.look(Scope {
                vpc_id,
                ..self.settings.scope.clone()
            })
        });
        let (mut entries, mut looks, mut copied) = (Vec::new(), Vec::new(), 0);
        for overview in join_all(overviews).await {
            let size = overview.findings.iter().count();
            for scope in names(&overview) {
                looks.push(self.look(scope));
                copied += size;
                if copied >= OBJECTS_AT_ONCE {
                    entries.extend(
                        join_all(looks.drain(..))
                            .await
                            .into_iter()
                            .map(|it| self.entry(it)),
                    );
                    copied = 0;
                }
            }
            if overview.ending != Ending::Surveyed {
                entries.push(self.entry(overview));
            }
        }
        entries.extend(join_all(looks).await.into_iter().map(|it| self.entry(it)));
        Ok(entries)
    }

    /// Only to the dead: what is kept is no sign of life, so these could make a name read as dead.
    async fn add_keeps(&self, entries: &mut [Entry]) {
        let dead = Vec::from_iter(entries.iter_mut().filter(|it| it.is_dead()));
        let vpcs = join_all(dead.iter().map(async |it| {
            let id = [it.survey.scope.vpc_id.as_str()];
            self.client.network(NetworkKind::Vpc, By::Id, &id).await
        }))
        .await;
        for (dead, vpc) in dead.into_iter().zip(vpcs) {
            let tags = match vpc {
                Ok(listed) => Tags::from_iter(listed.into_iter().flat_map(|it| it.tags)),
                Err(error) => {
                    dead.survey.ending = Ending::Failed(error.into());
                    continue;
                }
            };
            let mut scope = dead.survey.scope.clone();
            scope.keep_as(self.sparing.keeps.clone());
            let mut keeps = Keeps::of(&scope);
            if keeps.by_tag(&tags).is_some() {
                scope.keep_ids.insert(scope.vpc_id.clone());
            }
            if scope != dead.survey.scope {
                *dead = self.entry(self.look(scope).await);
            }
            keeps.strike_out_by(&tags);
            dead.survey.unmatched_keeps = &dead.survey.unmatched_keeps & &keeps.labels();
        }
    }

    /// What has no VPC may be a namesake's. An entry with no name may hide any.
    async fn spare_what_namesakes_share(&self, entries: &mut [Entry]) {
        let mut spared: HashMap<_, HashSet<_>> = HashMap::new();
        for Entry { survey, .. } in entries.iter().filter(|it| it.is_spared()) {
            let vpc_ids = spared.entry(survey.scope.cluster_name.clone()).or_default();
            vpc_ids.insert(survey.scope.vpc_id.clone());
        }
        for dead in entries.iter_mut().filter(|it| it.is_dead()) {
            let mut scope = dead.survey.scope.clone();
            scope.also_remove.retain(|kind| kind.spec().has_vpc());
            let mut namesakes = spared.get(&scope.cluster_name).into_iter().flatten();
            let is_in_doubt = spared.contains_key(&None) || namesakes.any(|it| *it != scope.vpc_id);
            if is_in_doubt && scope != dead.survey.scope {
                *dead = self.entry(self.look(scope).await);
            }
        }
    }

    async fn look(&self, scope: Scope) -> Outcome {
        let settings = Settings {
            scope,
            ..self.settings.clone()
        };
        let mut sweeper = Sweeper::new(self.client.clone(), &settings, Arc::new(|_| {}));
        sweeper.dry_run(&CancellationToken::new()).await
    }

    fn entry(&self, survey: Outcome) -> Entry {
        let mut entry = Entry {
            survey: survey.without_bystanders(),
            is_young: false,
            taken: self.client.now(),
        };
        entry.is_young = entry
            .age()
            .is_some_and(|age| age < self.sparing.younger_than);
        entry
    }
}

/// One scope for each cluster that something in `overview`, a survey of a whole VPC, belongs to.
pub fn names(overview: &Outcome) -> Vec<Scope> {
    let scope_of = |name: String| {
        let node_groups = overview
            .findings
            .iter()
            .filter(|it| is_node_group(it, &name, overview));
        Scope {
            guarded_groups: node_groups.map(|it| it.object.id().to_owned()).collect(),
            cluster_name: Some(name),
            is_name_found: true,
            ..overview.scope.clone()
        }
    };
    overview
        .findings
        .cluster_names()
        .into_iter()
        .map(scope_of)
        .collect()
}

/// A group that the cluster alone owns and no controller made, as Terraform's node group is.
fn is_node_group(finding: &Finding, name: &str, overview: &Outcome) -> bool {
    let Object::Group(group) = &finding.object else {
        return false;
    };
    finding.creator.is_none()
        && group.owner_id == overview.caller.account_id
        && marks::owners(&group.tags).eq([name])
}
