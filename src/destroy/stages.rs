//! Chooses the targeted applies that run before the main one, and checks that a new plan stays within the approved one.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};

use crate::state::{Plan, State};
use crate::sweep::model::{Finding, Kind};
use crate::sweep::run::outcome::Outcome;
use crate::terraform::calls::batches;

#[derive(Clone)]
pub struct Stage {
    pub targets: Vec<String>,
    /// It deletes Kubernetes and Helm entries.
    pub is_entries: bool,
}

/// A long list of targets takes several applies.
pub fn in_order(entries: &[String], clusters: &[String]) -> Vec<Stage> {
    let stages = |targets, is_entries| {
        batches(targets).into_iter().map(move |targets| Stage {
            targets,
            is_entries,
        })
    };
    stages(entries, true)
        .chain(stages(clusters, false))
        .collect()
}

/// The addresses of the clusters to destroy first. Usually there are none. `slots` are those that no
/// waiting guard takes.
///
/// Nothing makes Terraform delete a cluster before the gateway and the public subnets. It retries
/// those for 20 minutes each while the cluster's balancers hold them, and those balancers stay while
/// the cluster lives. If the retries take every `-parallelism` slot, the cluster's turn never comes.
pub fn clusters_first(surveys: &[&Outcome], plan: &Plan, slots: usize) -> Vec<String> {
    let doomed = plan.deleted_ids();
    let (mut addresses, mut stalling) = (Vec::new(), BTreeSet::new());
    let has_gateway = doomed.keys().any(|id| id.starts_with("igw-"));
    for survey in surveys {
        let (scope, caller, findings) = (&survey.scope, &survey.caller, &survey.findings);
        let Some(name) = &scope.cluster_name else {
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

        let is_of_own_balancer = |it: &&Finding| {
            let whole = findings.whole_of(it);
            whole.object.kind() == Kind::LoadBalancer && whole.is_own()
        };
        let of_balancers = findings.iter().filter(is_of_own_balancer);
        for interface in of_balancers.filter_map(|it| it.object.try_as_interface_ref()) {
            stalling.extend(Some(&interface.subnet_id).filter(|id| doomed.contains_key(*id)));
            // A VPC has one internet gateway, so the VPC's id stands for it.
            stalling
                .extend((has_gateway && interface.public_ip.is_some()).then_some(&scope.vpc_id));
        }
    }
    if stalling.len() < slots {
        addresses.clear();
    }
    addresses
}

/// Fails if `plan` deletes anything that `approved` does not. Compares ids as well as addresses, since another apply
/// may have put a new object at an old address. The variables must match too, since others could point a provider at
/// another cluster. `unrefreshed` is given if `plan` was made with no refresh.
pub fn ensure_within(plan: &Plan, approved: &Plan, unrefreshed: Option<&State>) -> Result<()> {
    ensure!(
        plan.variables == approved.variables,
        "the variables have changed since the plan was approved; run `destroy` again"
    );
    let (mut ids, mut addresses) = (approved.deleted_ids(), approved.deleted_addresses());
    if let Some(state) = unrefreshed {
        // The approved plan's refresh found these gone, so to delete them again does nothing.
        let gone = &state.addresses() - &approved.prior_state.addresses();
        ids.extend(
            state
                .managed_ids()
                .into_iter()
                .filter(|(_, it)| gone.contains(it.as_str())),
        );
        addresses.extend(gone);
    }
    let by_id = plan
        .deleted_ids()
        .into_iter()
        .filter(|(id, _)| !ids.contains_key(id))
        .map(|(_, address)| address);
    let by_address = plan
        .deleted_addresses()
        .into_iter()
        .filter(|it| !addresses.contains(it))
        .map(str::to_owned);
    match by_id.chain(by_address).next() {
        Some(address) if unrefreshed.is_some() => bail!(
            "with no refresh `{address}` would go too, and it was not approved; to see the rest and approve it, run `destroy -refresh=false`"
        ),
        Some(address) => bail!(
            "state has changed since the plan was approved, and `{address}` would go too; run `destroy` again"
        ),
        None => Ok(()),
    }
}
