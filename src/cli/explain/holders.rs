//! The graph of holders as trees, with each object in the words of the cluster that claims it.

use super::site::Site;
use crate::report::console::explain::{Judged, Node, Subject};
use crate::sweep::decide::holders::{Findings, Held, Holder};
use crate::sweep::model::{Key, Kind, NetworkKind, Ownership, Reason};

/// `None` if `id` is not at this site.
pub fn tree<'a>(site: &'a Site, id: &'a str) -> Option<Node<'a>> {
    // Every survey sees the same network.
    let graph = site.surveys.first().map(|survey| &survey.findings);
    let holding = |held| graph.map_or_else(Vec::new, |graph| nodes(site, graph, held));
    let (kind, held_by) = if site.vpc_id.as_deref() == Some(id) {
        let parts = site
            .subnets
            .iter()
            .chain(&site.gateways)
            .map(String::as_str);
        let groups = graph.into_iter().flat_map(Findings::groups_of_vpc);
        let ids = parts.chain(groups.map(|group| group.object.id()));
        (
            NetworkKind::Vpc,
            ids.filter_map(|id| tree(site, id)).collect(),
        )
    } else if site.subnets.contains(id) {
        (NetworkKind::Subnet, holding(Held::Subnet(id)))
    } else if site.gateways.contains(id) {
        (NetworkKind::Gateway, holding(Held::Gateway))
    } else {
        let group = judge(site, &Key::new(Kind::SecurityGroup, id))?;
        return Some(Node {
            address: address(site, group.finding.object.identifiers()),
            held_by: nodes(site, &group.survey.findings, Held::Object(group.finding)),
            subject: Subject::Object {
                judged: group,
                through: Vec::new(),
            },
        });
    };
    Some(Node {
        subject: Subject::Network(kind, id),
        address: address(site, [id]),
        held_by,
    })
}

fn nodes<'a>(site: &'a Site, graph: &'a Findings, held: Held<'a>) -> Vec<Node<'a>> {
    let names_leftover = matches!(held, Held::Object(group) if group.reason == Reason::Held);
    let node = |Holder {
                    finding,
                    through,
                    by_rule,
                }| {
        let judged = judge(site, &finding.object.key())?;
        // A NAT gateway or an endpoint is in state under its own id, and not its interface's.
        let service = match &judged.finding.reason {
            Reason::Service(owner) => owner.resource.as_deref(),
            _ => None,
        };
        Some(Node {
            address: address(site, finding.object.identifiers().chain(service)),
            subject: match by_rule {
                true => Subject::RuleIn {
                    host: judged,
                    names_leftover,
                },
                false => Subject::Object { judged, through },
            },
            held_by: Vec::new(),
        })
    };
    graph
        .holders_of(held)
        .into_iter()
        .filter_map(node)
        .collect()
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
    let managed = &site.surveys.first()?.scope.managed;
    names
        .into_iter()
        .find_map(|name| managed.get(name))
        .map(String::as_str)
}
