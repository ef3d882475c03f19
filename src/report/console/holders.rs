//! The graph of holders as trees, with each object in the words of the cluster that claims it.

use std::collections::BTreeSet;

use crate::report::console::explain::{Judged, Node, Subject};
use crate::sweep::decide::holders::{Findings, Held, Holder};
use crate::sweep::model::{Finding, Key, NetworkKind, NetworkPart, Ownership, Reason};
use crate::sweep::run::outcome::Outcome;

pub struct Site {
    /// Absent for gateways that are attached to none.
    pub vpc_id: Option<String>,
    pub network: Vec<NetworkPart>,
    /// Each judges every object in the VPC, for a different cluster.
    pub surveys: Vec<Outcome>,
}

/// `None` if `id` is not at this site.
pub fn tree<'a>(site: &'a Site, id: &'a str) -> Option<Node<'a>> {
    // Every survey sees the same network.
    let graph = site.surveys.first().map(|survey| &survey.findings);
    let holding = |held| graph.map_or_else(Vec::new, |graph| nodes(site, graph, held));
    let (subject, held_by) = if site.vpc_id.as_deref() == Some(id) {
        let parts = graph?
            .without_interfaces(&site.network)
            .into_iter()
            .map(|it| it.id.as_str());
        let ids = parts.chain(graph?.groups_of_vpc().map(|group| group.object.id()));
        (
            Subject::Vpc(id),
            ids.filter_map(|id| tree(site, id)).collect(),
        )
    } else if let Some(part) = site.network.iter().find(|it| it.id == id) {
        let held_by = match part.kind {
            NetworkKind::Subnet => holding(Held::Subnet(id)),
            NetworkKind::Gateway => holding(Held::Gateway),
            NetworkKind::Vpc | NetworkKind::Endpoint => Vec::new(),
        };
        (Subject::Network(part, site.surveys.first()), held_by)
    } else {
        let is_meant = |it: &&Finding| {
            it.object.id() == id || it.object.as_balancer().is_some_and(|it| it.is_called(id))
        };
        return object(site, &graph?.iter().find(is_meant)?.object.key());
    };
    Some(Node {
        subject,
        address: address(site, [id]),
        held_by,
        holds: Vec::new(),
    })
}

fn object<'a>(site: &'a Site, key: &Key) -> Option<Node<'a>> {
    let judged = judge(site, key)?;
    let (finding, graph) = (judged.finding, &judged.survey.findings);
    let interfaces = graph
        .iter()
        .filter(|it| it.object.key() == *key || graph.whole_of(it).object.key() == *key)
        .filter_map(|it| it.object.as_interface());
    let holds = BTreeSet::from_iter(
        interfaces
            .flat_map(|it| it.groups.iter().chain([&it.subnet_id]))
            .map(String::as_str),
    );
    Some(Node {
        address: address_of(site, finding),
        held_by: nodes(site, graph, Held::Object(finding)),
        subject: Subject::Object {
            judged,
            through: Vec::new(),
        },
        holds: Vec::from_iter(holds),
    })
}

fn nodes<'a>(site: &'a Site, graph: &'a Findings, held: Held<'a>) -> Vec<Node<'a>> {
    let node = |Holder {
                    finding,
                    through,
                    by_rule,
                }| {
        let judged = judge(site, &finding.object.key())?;
        Some(Node {
            address: address_of(site, judged.finding),
            subject: match held {
                Held::Object(named) if by_rule => Subject::RuleIn {
                    host: judged,
                    named,
                },
                _ => Subject::Object { judged, through },
            },
            held_by: Vec::new(),
            holds: Vec::new(),
        })
    };
    graph
        .holders_of(held)
        .into_iter()
        .filter_map(node)
        .collect()
}

/// A NAT gateway or an endpoint is in state under its own id, and not its interface's.
fn address_of<'a>(site: &'a Site, finding: &Finding) -> Option<&'a str> {
    let service = match &finding.reason {
        Reason::Service(owner) => owner.resource.as_deref(),
        _ => None,
    };
    address(site, finding.object.identifiers().chain(service))
}

/// The verdict of the cluster with the best claim to the object.
fn judge<'a>(site: &'a Site, key: &Key) -> Option<Judged<'a>> {
    let verdicts = site.surveys.iter().filter_map(|survey| {
        Some(Judged {
            finding: survey.findings.get(key)?,
            survey,
        })
    });
    verdicts.min_by_key(|Judged { finding, .. }| {
        (
            finding.ownership != Ownership::Own,
            finding.ownership != Ownership::Likely,
            matches!(finding.reason, Reason::OtherCluster(_)),
        )
    })
}

fn address<'a, 'b>(site: &'a Site, names: impl IntoIterator<Item = &'b str>) -> Option<&'a str> {
    let managed = &site.surveys.first()?.managed;
    names.into_iter().find_map(|name| managed.address(name))
}
