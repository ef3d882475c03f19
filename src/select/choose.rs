//! Chooses the clusters that a command is about, from its input and flags. It calls no AWS.

use anyhow::{Result, bail};
use itertools::Itertools;

use super::request::Input;
use super::sources::Sources;
use crate::report::console::{destroy, scan};
use crate::report::{Level, Notice, usage};
use crate::state::{FoundScope, State, find_scopes, names_passed_over};
use crate::sweep::config::table;

const NO_SCOPE: &str = "state names no cluster; give `--vpc-id` and `--cluster-name`, or run `scan --vpc-id` alone to find the names";

#[derive(Clone, Copy, PartialEq)]
pub enum Choice {
    /// The cluster that state or the flags describe.
    Cluster,
    /// The dead clusters that tags in the VPC name. Under a plan that deletes the VPC, those that die meanwhile too.
    DeadNames,
    /// All the clusters that tags in the VPC name.
    AllNames,
    /// The clusters that tags in the VPC name and that a plan ends, though state does not name them.
    EndedNames,
}

pub fn choose(input: Input, sources: &Sources) -> Result<Vec<(Choice, FoundScope)>> {
    let (choice, found) = clusters(input, sources)?;
    let flags = sources.request.flags;
    let mut chosen = Vec::from_iter(found.into_iter().map(|it| (choice, it)));
    // Kubernetes on plain instances, or from another provider, leaves no cluster name in state.
    let is_state_unusable = chosen.is_empty() && input.state().has_guard_or_cluster();
    let is_narrowed = flags.names_an_owner() || flags.flag_for_one_cluster().is_some();
    if let Some(plan) = input.plan().filter(|_| !is_narrowed && !is_state_unusable) {
        let is_chosen = |id: &String| {
            chosen
                .iter()
                .any(|(choice, it)| *choice == Choice::DeadNames && it.vpc_id == *id)
        };
        let mut networks = plan.networks().unwrap_or_default();
        networks.retain(|it| {
            flags.vpc_id.as_ref().is_none_or(|id| *id == it.vpc_id) && !is_chosen(&it.vpc_id)
        });
        chosen.extend(networks.into_iter().map(|it| (Choice::EndedNames, it)));
    }
    Ok(chosen)
}

fn clusters(input: Input, sources: &Sources) -> Result<(Choice, Vec<FoundScope>)> {
    let (state, flags) = (input.state(), sources.request.flags);
    let name = flags.cluster_name.as_deref();
    let (vpc_id, region) = match input {
        Input::Vpc { id, region, .. } => (Some(id), Some(region.to_owned())),
        _ => (flags.vpc_id.as_deref(), None),
    };
    let is_in_vpc = |it: &FoundScope| vpc_id.is_none_or(|id| id == it.vpc_id);
    let all_in_state = find_scopes(state, None);

    // After most failed destroys, state has a VPC and names no cluster.
    let takes_networks = !matches!(input, Input::Vpc { .. } | Input::Entries(_));
    if takes_networks && all_in_state.as_ref().is_ok_and(Vec::is_empty) {
        let networks = Vec::from_iter(state.networks()?.into_iter().filter(is_in_vpc));
        match (networks.as_slice(), name) {
            ([network], Some(name)) => {
                return Ok((Choice::Cluster, vec![state.for_cluster(network, name)]));
            }
            ([_, ..], None) if !flags.names_an_owner() => return Ok((Choice::DeadNames, networks)),
            _ => {}
        }
    }

    let mut found = match (find_scopes(state, name), input) {
        (Ok(found), _) => found,
        // State is sound and only lacks this cluster, which the flags describe in full.
        (Err(_), _) if vpc_id.is_some() && all_in_state.is_ok() => Vec::new(),
        (Err(error), Input::Vpc { .. }) => {
            let summary = format!("Going on without state's clusters: {error:#}");
            sources.note(Notice::new(Level::Warning, summary, ""));
            Vec::new()
        }
        (Err(error), Input::Plan(_)) if name.is_none() => {
            // Only tags in state name clusters, and they name several. The plan shows which of them end.
            if state.has_guard_or_cluster() {
                sources.note(destroy::cannot_watch(&error));
            }
            return Ok((Choice::Cluster, Vec::new()));
        }
        (Err(error), _) => return Err(error),
    };
    found.retain(is_in_vpc);
    if let Some(flag) = flags.flag_for_one_cluster().filter(|_| found.len() > 1) {
        return Err(usage(format!(
            "state has {} clusters, and `{flag}` applies to one; choose it with `--cluster-name`",
            found.len()
        )));
    }
    let passed_over = names_passed_over(state, &found);
    if !passed_over.is_empty() && name.is_none() {
        sources.note(scan::names_passed_over(&passed_over));
    }

    if found.is_empty() {
        let of_flags = |vpc_id: &str| FoundScope {
            vpc_id: vpc_id.to_owned(),
            cluster_name: name.map(str::to_owned),
            security_group_ids: flags.words(&table::SECURITY_GROUP_IDS).collect(),
            region,
            ..FoundScope::default()
        };
        match (input, vpc_id) {
            (Input::Plan(_), _) if vpc_id.is_none() || name.is_none() => {}
            (_, None) => bail!(NO_SCOPE),
            (Input::StateOrVpc(_) | Input::Vpc { .. }, Some(id)) if !flags.names_an_owner() => {
                return Ok((Choice::AllNames, vec![of_flags(id)]));
            }
            (_, Some(id)) => found.push(of_flags(id)),
        }
    }
    if let Input::Entries(_) = input {
        add_every_cluster(&mut found, state, all_in_state)?;
    }
    Ok((Choice::Cluster, found))
}

/// Adds all of state's clusters. A Kubernetes resource may be in any of them, so naming one does not skip the rest.
fn add_every_cluster(
    found: &mut Vec<FoundScope>,
    state: &State,
    in_state: Result<Vec<FoundScope>>,
) -> Result<()> {
    let tagged = names_passed_over(state, &[]);
    let in_state = match in_state {
        // Only tags name clusters, and they name several.
        Err(_) if tagged.len() > 1 => {
            let each = tagged.iter().map(|name| find_scopes(state, Some(name)));
            each.flatten_ok().collect::<Result<_>>()?
        }
        in_state => in_state?,
    };
    for other in in_state {
        let is_known =
            |it: &FoundScope| it.vpc_id == other.vpc_id && it.cluster_name == other.cluster_name;
        if !found.iter().any(is_known) {
            found.push(other);
        }
    }
    Ok(())
}
