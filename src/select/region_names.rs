//! Finds every cluster name in one region's tags, and surveys each.

use std::collections::{BTreeMap, BTreeSet};

use futures::join;
use itertools::Itertools;

use super::account::{Census, ready};
use super::without_vpc::{Lead, Mentions};
use super::{names, without_vpc};
use crate::report::{Notice, setup};
use crate::state::FoundScope;
use crate::sweep::cloud::client::Client;
use crate::sweep::model::{CloudError, ClusterNames, Object, Tags};
use crate::sweep::run::fleet::{self, Action};
use crate::sweep::run::outcome::Ending;
use crate::sweep::run::reap::Candidate;

/// Each cluster is judged on a copy of its whole VPC. This many objects are copied at a time.
const OBJECTS_AT_ONCE: usize = 20_000;

impl Census<'_> {
    /// Surveys each name in each of its VPCs. `known` gives the VPC of a name that only a guard or a saved plan still
    /// ties to one. Also returns the failed listings of kinds that are not turned on.
    pub(super) async fn every_name(
        &self,
        client: &Client,
        listed: &[Object],
        known: &[ClusterNames],
    ) -> Result<(Vec<Candidate>, Vec<CloudError>), Notice> {
        let unusable = |error: anyhow::Error| {
            setup::unreached_region(&client.caller.region, &format!("{error:#}"))
        };
        let mut tags = BTreeMap::from_iter(
            listed
                .iter()
                .map(|it| (it.id().to_owned(), it.tags().cloned().unwrap_or_default())),
        );
        let existing = tags.keys().cloned().collect();
        let (deleted, (homeless, unread)) = join!(
            without_vpc::deleted_vpcs(client, &existing),
            without_vpc::names(client)
        );
        let unreadable = |error: &CloudError| setup::unread_region(error, &client.caller);
        if let Some((_, error)) = unread
            .iter()
            .find(|(kind, _)| self.settings.options.removes(*kind))
        {
            return Err(unreadable(error));
        }
        let deleted = deleted.map_err(|error| unreadable(&error))?;
        tags.extend(deleted.into_iter().map(|id| (id, Tags::new())));

        let networks = Vec::from_iter(tags.keys().map(|id| in_vpc(client, id, None)));
        let job_for = |found: &FoundScope| {
            let mut job = self.sources.job(found).map_err(unusable)?;
            job.scope.vpc_tags = tags.get(&found.vpc_id).cloned().unwrap_or_default();
            Ok::<_, Notice>(ready(job, client))
        };
        let mut vpcs: Vec<_> = networks.iter().map(job_for).try_collect()?;
        let overviews = fleet::look(vpcs.clone(), Action::DryRun).await;

        let (mut surveys, mut batch, mut copied) = (Vec::new(), Vec::new(), 0);
        let mut mentions = Mentions::default();
        let mut surveyed = BTreeSet::new();
        for (network, vpc, overview) in itertools::izip!(&networks, &mut vpcs, overviews) {
            vpc.job.options.needs_dead_cluster = true;
            let inside = overview.findings.iter().filter_map(|it| it.object.tags());
            mentions.note(&network.vpc_id, inside.chain([&vpc.job.scope.vpc_tags]));
            for ready in names::jobs(&self.sources, network, vpc, &overview).map_err(unusable)? {
                let name = ready.job.scope.cluster_name.clone().unwrap_or_default();
                surveyed.insert((name, network.vpc_id.clone()));
                batch.push(ready);
                copied += overview.findings.len();
                if copied >= OBJECTS_AT_ONCE {
                    surveys.extend(fleet::look(std::mem::take(&mut batch), Action::DryRun).await);
                    copied = 0;
                }
            }
            if overview.ending != Ending::Surveyed {
                surveys.push(overview.without_bystanders());
            }
        }
        surveys.extend(fleet::look(std::mem::take(&mut batch), Action::DryRun).await);

        let leads = mentions.leads(&homeless, &surveyed, known);
        for (name, vpc_id) in leads.keys() {
            let mut ready = job_for(&in_vpc(client, vpc_id, Some(name)))?;
            ready.job.scope.is_name_found = true;
            ready.job.options.needs_dead_cluster = true;
            batch.push(ready);
        }
        let followed = fleet::look(batch, Action::DryRun).await;
        let followed = followed
            .into_iter()
            .map(Candidate::new)
            .zip(leads.into_values());
        // An instance profile may be another region's, or only be named like Karpenter's.
        let is_borne_out = |(it, lead): &(Candidate, Lead)| {
            *lead == Lead::Alias
                || it.has_failed()
                || it.objects().any(|it| it.is_own_in_this_region())
        };
        let candidates = surveys
            .into_iter()
            .map(Candidate::new)
            .chain(followed.filter(is_borne_out).map(|(it, _)| it));
        Ok((
            candidates.collect(),
            unread.into_iter().map(|(_, error)| error).collect(),
        ))
    }
}

pub(super) fn in_vpc(client: &Client, id: &str, name: Option<&String>) -> FoundScope {
    FoundScope {
        vpc_id: id.to_owned(),
        cluster_name: name.cloned(),
        region: Some(client.caller.region.clone()),
        account_id: Some(client.caller.account_id.clone()),
        ..FoundScope::default()
    }
}
