//! Builds the trees of `explain`. Each object gets its verdict from the cluster with the best claim to it.

use itertools::Itertools;

use crate::report::console::explain::{Judged, Node, Subject};
use crate::sweep::decide::holders::{Findings, Holder};
use crate::sweep::model::{Finding, Key, Kind, Object, Ownership, services};
use crate::sweep::run::outcome::Outcome;

/// The surveys of one VPC, each for a different cluster. Each leaves out what concerns only another.
type Site = [Outcome];

/// `None` if `id` is not in this VPC.
pub fn tree<'a>(site: &'a Site, id: &str) -> Option<Node<'a>> {
    let is_meant = |Finding { object, .. }: &&Finding| {
        object.id() == id
            || object
                .try_as_balancer_ref()
                .is_some_and(|it| it.is_called(id))
    };
    let mut all = site.iter().flat_map(|it| it.findings.iter());
    object(site, &all.find(is_meant)?.object.key())
}

pub fn detached<'a>(gateways: &'a [Object], id: &str) -> Option<Node<'a>> {
    Some(Node {
        subject: Subject::Detached(gateways.iter().find(|it| it.id() == id)?),
        address: None,
        held_by: Vec::new(),
        holds: Vec::new(),
    })
}

fn object<'a>(site: &'a Site, key: &Key) -> Option<Node<'a>> {
    let judged = judge(site, key)?;
    let (finding, graph) = (judged.finding, &judged.survey.findings);
    let holds = match key.kind {
        Kind::Instance | Kind::LoadBalancer | Kind::NetworkInterface => {
            held_by_interfaces(graph, key)
        }
        _ => Vec::new(),
    };
    // A VPC's subnets and groups have holders of their own, so its tree has one more level.
    let held_by = match key.kind {
        Kind::Vpc => {
            let holders = in_each(site, key).flat_map(|(graph, vpc)| graph.holders(vpc));
            let keys = holders
                .filter(|it| !it.is_shown_by_interfaces())
                .map(|it| it.object.key());
            keys.unique()
                .sorted_by_key(|it| (!it.kind.spec().is_network(), it.clone()))
                .filter_map(|it| object(site, &it))
                .collect()
        }
        _ => nodes(site, finding),
    };
    Some(Node {
        address: address_of(site, finding),
        held_by,
        subject: Subject::Object {
            judged,
            through: Vec::new(),
        },
        holds,
    })
}

/// The security groups and subnets that the object's ENIs use.
fn held_by_interfaces<'a>(graph: &'a Findings, key: &Key) -> Vec<&'a str> {
    let is_part =
        |it: &&Finding| it.object.key() == *key || graph.whole_of(it).object.key() == *key;
    let interfaces = graph
        .iter()
        .filter(is_part)
        .filter_map(|it| it.object.try_as_interface_ref());
    let ids = interfaces.flat_map(|it| it.groups.iter().chain([&it.subnet_id]));
    ids.map(String::as_str).sorted().dedup().collect()
}

/// Each survey's findings, with its finding on the object.
fn in_each<'a>(site: &'a Site, key: &Key) -> impl Iterator<Item = (&'a Findings, &'a Finding)> {
    site.iter()
        .filter_map(|it| Some((&it.findings, it.findings.get(key)?)))
}

fn nodes<'a>(site: &'a Site, held: &'a Finding) -> Vec<Node<'a>> {
    let node = |holder: Holder<'a>| {
        let through = holder.through;
        let judged = judge(site, &holder.finding.object.key())?;
        Some(Node {
            address: address_of(site, judged.finding),
            subject: match holder.by_rule {
                true => Subject::RuleIn {
                    host: judged,
                    named: held,
                },
                false => Subject::Object { judged, through },
            },
            held_by: Vec::new(),
            holds: Vec::new(),
        })
    };
    let key = held.object.key();
    let order = |it: &Holder| (it.by_rule, it.finding.object.key());
    // Whether a rule or its group holds a security group depends on the verdict, so only the owner's survey counts there.
    let graphs = match key.kind.spec().is_network() {
        true => Vec::from_iter(in_each(site, &key)),
        false => Vec::from_iter(judge(site, &key).map(|it| (&it.survey.findings, it.finding))),
    };
    let holders = graphs
        .into_iter()
        .flat_map(|(graph, held)| graph.holders_of(held));
    holders
        .unique_by(order)
        .sorted_by_key(order)
        .filter_map(node)
        .collect()
}

/// A NAT gateway or an endpoint is in state under its own id, and not its interface's.
fn address_of<'a>(site: &'a Site, finding: &Finding) -> Option<&'a str> {
    let service = finding
        .object
        .try_as_interface_ref()
        .and_then(|it| Some(services::owner(it)?.id_in_state()?.to_owned()));
    let mut names = finding.object.identifiers().chain(service.as_deref());
    names.find_map(|name| site.first()?.managed.address(name))
}

/// The verdict of the cluster with the best claim to the object.
fn judge<'a>(site: &'a Site, key: &Key) -> Option<Judged<'a>> {
    let verdicts = site.iter().filter_map(|survey| {
        Some(Judged {
            finding: survey.findings.get(key)?,
            survey,
        })
    });
    verdicts.min_by_key(|Judged { finding, .. }| {
        (
            finding.ownership != Ownership::Own,
            finding.ownership != Ownership::Likely,
            finding.other_cluster().is_some(),
        )
    })
}
