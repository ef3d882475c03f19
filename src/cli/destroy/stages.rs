//! When the cluster must be destroyed before the rest.
//!
//! Nothing makes Terraform delete a cluster before the gateway and the public subnets. It retries
//! those for 20 minutes each while the cluster's balancers hold them, and those balancers stay while
//! the cluster lives. If the retries take every `-parallelism` slot, the cluster's turn never comes.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::steps::Steps;
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::job::Job;
use crate::state::Plan;
use crate::sweep::decide::holders::Held;
use crate::sweep::model::Kind;

/// The addresses of the clusters to destroy first. Usually there are none.
pub async fn clusters_first(
    jobs: &[&Job],
    plan: &Plan,
    slots: usize,
    context: &Context,
) -> Vec<String> {
    let doomed = plan.deleted_ids();
    let (mut addresses, mut stalling) = (Vec::new(), BTreeSet::new());
    let has_gateway = doomed.keys().any(|id| id.starts_with("igw-"));
    for job in jobs {
        let (caller, Some(name)) = (&job.client.caller, &job.scope.cluster_name) else {
            continue;
        };
        let arn_end = format!(
            ":eks:{}:{}:cluster/{name}",
            caller.region, caller.account_id
        );
        let Some((_, address)) = doomed.iter().find(|(id, _)| id.ends_with(&arn_end)) else {
            continue;
        };
        addresses.push(address.clone());
        // A look that fails finds nothing here, and the watch reports the failure.
        let findings = job.survey(context).await.findings;
        let stalls = |held| {
            let mut holders = findings.holders_of(held).into_iter();
            holders.any(|it| it.finding.object.kind() == Kind::LoadBalancer && it.finding.is_own())
        };
        let subnets = doomed.keys().filter(|id| id.starts_with("subnet-"));
        stalling.extend(subnets.filter(|id| stalls(Held::Subnet(id))));
        // A VPC has one gateway, so its id stands for that.
        stalling.extend((has_gateway && stalls(Held::Gateway)).then_some(&job.scope.vpc_id));
    }
    if stalling.len() < slots.max(1) {
        addresses.clear();
    }
    addresses
}

/// Applies `approved`, or else two plans that together delete no more than it does.
pub async fn apply(
    steps: &Steps<'_>,
    approved: &Plan,
    first: &[String],
    guards_off: bool,
) -> Result<Exit> {
    if first.is_empty() {
        return steps.apply(guards_off).await;
    }
    let stage = async |targets| match steps.plan(targets).await? {
        Exit::CLEAR => {
            ensure_within(&steps.show().await?, approved)?;
            steps.apply(guards_off).await
        }
        failed => Ok(failed),
    };
    match stage(first).await? {
        Exit::CLEAR => stage(&[]).await,
        failed => Ok(failed),
    }
}

pub fn ensure_within(plan: &Plan, approved: &Plan) -> Result<()> {
    let approved = approved.deleted_ids();
    match plan
        .deleted_ids()
        .into_iter()
        .find(|(id, _)| !approved.contains_key(id))
    {
        Some((_, address)) => bail!(
            "state has changed since the plan was approved, and `{address}` would go too; run `destroy` again"
        ),
        None => Ok(()),
    }
}
