//! The clusters that the tags in a VPC name, for when neither state nor flags name one.

use anyhow::Result;

use super::job::Job;
use crate::report::{Voice, ending};
use crate::shell::context::Context;
use crate::shell::exit::refusal;
use crate::sweep::run::census;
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
    let job_for = |scope| {
        let mut job = vpc.clone();
        job.scope = scope;
        job
    };
    census::names(overview).into_iter().map(job_for).collect()
}
