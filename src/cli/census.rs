//! The clusters that the tags in a VPC name, for when neither state nor flags name one.

use anyhow::Result;

use super::context::Context;
use super::exit::refusal;
use super::job::Job;
use crate::report::{Voice, ending};
use crate::sweep::model::{Finding, Object, marks};
use crate::sweep::run::outcome::Outcome;

/// A survey whose failure is an error.
pub async fn survey(job: &Job, context: &Context) -> Result<Outcome> {
    succeeded(job.survey(context).await)
}

pub fn succeeded(outcome: Outcome) -> Result<Outcome> {
    match ending::error(&outcome, Voice::CommandLine) {
        Some(error) => Err(refusal(error)),
        None => Ok(outcome),
    }
}

/// One job for each cluster that something in `overview`, a survey of `vpc`, belongs to.
pub fn clusters(vpc: &Job, overview: &Outcome) -> Vec<Job> {
    let job_for = |name: &str| {
        let node_groups = overview
            .findings
            .iter()
            .filter(|finding| is_node_group(finding, name, overview));
        let mut job = vpc.clone();
        job.scope.cluster_name = Some(name.to_owned());
        job.scope.is_name_found = true;
        job.scope.guarded_groups = node_groups
            .map(|group| group.object.id().to_owned())
            .collect();
        job
    };
    overview
        .findings
        .cluster_names()
        .iter()
        .map(String::as_str)
        .map(job_for)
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
