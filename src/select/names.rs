//! Builds a job for each cluster that tags in a VPC name, when neither state nor the flags name one.

use anyhow::Result;

use super::sources::Sources;
use crate::state::FoundScope;
use crate::sweep::decide::partition::Partition;
use crate::sweep::model::{Finding, Keeps, marks};
use crate::sweep::run::outcome::Outcome;
use crate::sweep::run::sweeper::ReadyJob;

/// One job for each name. `overview` is a survey of `vpc`, the job of `network` as a whole.
pub fn jobs(
    sources: &Sources,
    network: &FoundScope,
    vpc: &ReadyJob,
    overview: &Outcome,
) -> Result<Vec<ReadyJob>> {
    let partition = Partition::of(&overview.findings, &Keeps::of(&overview.restrictions));
    let job_for = |name: String| {
        let mut job = sources.job(&sources.state.for_cluster(network, &name))?;
        let node_groups = overview
            .findings
            .iter()
            .filter(|it| is_for_nodes(it, &name, overview));
        job.scope
            .guarded_groups
            .extend(node_groups.map(|it| it.object.id().to_owned()));
        job.scope.is_name_found = true;

        job.scope.vpc_tags.clone_from(&vpc.job.scope.vpc_tags);
        job.options.needs_dead_cluster = vpc.job.options.needs_dead_cluster;
        job.options.lists_network = vpc.job.options.lists_network;
        Ok(ReadyJob {
            hidden: partition.hidden_from(&job.scope),
            ..ReadyJob::new(job, vpc.client.clone(), vpc.start_up)
        })
    };
    overview
        .findings
        .cluster_names()
        .into_iter()
        .map(job_for)
        .collect()
}

/// A security group that the cluster alone owns and no controller made, as Terraform's for the nodes.
fn is_for_nodes(finding: &Finding, name: &str, overview: &Outcome) -> bool {
    finding.object.try_as_group_ref().is_some_and(|group| {
        finding.creator.is_none()
            && group.owner_id == overview.caller.account_id
            && marks::owners(&group.tags).eq([name])
    })
}
