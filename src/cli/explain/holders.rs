//! What holds what, read from the surveys of a VPC.

use std::collections::BTreeMap;

use super::site::Site;
use crate::report::console::explain::{Judged, Node, Subject};
use crate::sweep::model::{Finding, Interface, Key, Kind, NetworkKind, Object, Ownership, Reason};

/// `None` if `id` is not at this site.
pub fn tree<'a>(site: &'a Site, id: &'a str) -> Option<Node<'a>> {
    let (kind, held_by) = if site.vpc_id.as_deref() == Some(id) {
        (NetworkKind::Vpc, contents(site))
    } else if site.subnets.contains(id) {
        (
            NetworkKind::Subnet,
            users(site, |interface| interface.subnet_id == id),
        )
    } else if site.gateways.contains(id) {
        (
            NetworkKind::Gateway,
            users(site, |interface| interface.public_ip.is_some()),
        )
    } else {
        return Some(group(
            site,
            judge(site, &Key::new(Kind::SecurityGroup, id))?,
        ));
    };
    Some(Node {
        subject: Subject::Network(kind, id),
        address: address(site, [id]),
        held_by,
    })
}

fn findings(site: &Site) -> impl Iterator<Item = &Finding> {
    site.surveys
        .iter()
        .take(1)
        .flat_map(|survey| survey.findings.iter())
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

fn contents(site: &Site) -> Vec<Node<'_>> {
    // AWS deletes the default group with its VPC.
    let groups = findings(site).filter_map(|finding| match &finding.object {
        Object::Group(group) if group.name != "default" => Some(&group.id),
        _ => None,
    });
    let ids = site.subnets.iter().chain(&site.gateways).chain(groups);
    ids.filter_map(|id| tree(site, id)).collect()
}

fn users(site: &Site, holds: impl Fn(&Interface) -> bool) -> Vec<Node<'_>> {
    let interfaces = findings(site).filter(
        |finding| matches!(&finding.object, Object::Interface(interface) if holds(interface)),
    );
    wholes(site, interfaces.map(|finding| finding.object.key()))
}

fn group<'a>(site: &'a Site, judged: Judged<'a>) -> Node<'a> {
    let holders = judged.finding.held_by.iter().cloned();
    let (hosts, users): (Vec<_>, Vec<_>) = holders.partition(|key| key.kind == Kind::SecurityGroup);
    let mut held_by = wholes(site, users);
    for host in hosts.iter().filter_map(|key| judge(site, key)) {
        let address = address(site, [host.finding.object.id()]);
        held_by.push(Node {
            subject: Subject::RuleIn {
                host,
                names_leftover: judged.finding.reason == Reason::Held,
            },
            address,
            held_by: Vec::new(),
        });
    }
    Node {
        held_by,
        ..leaf(site, judged, Vec::new())
    }
}

/// An interface of an instance or a balancer is shown as the thing that it is part of.
fn wholes(site: &Site, keys: impl IntoIterator<Item = Key>) -> Vec<Node<'_>> {
    let mut wholes: BTreeMap<Key, Vec<&str>> = BTreeMap::new();
    for Judged { finding, survey } in keys.into_iter().filter_map(|key| judge(site, &key)) {
        let whole = survey.findings.whole_of(finding).object.key();
        let part = (whole != finding.object.key()).then(|| finding.object.id());
        wholes.entry(whole).or_default().extend(part);
    }
    let nodes = wholes
        .into_iter()
        .filter_map(|(key, through)| Some(leaf(site, judge(site, &key)?, through)));
    nodes.collect()
}

fn leaf<'a>(site: &'a Site, judged: Judged<'a>, through: Vec<&'a str>) -> Node<'a> {
    // A NAT gateway or an endpoint is in state under its own id, and not its interface's.
    let service = match &judged.finding.reason {
        Reason::Service(owner) => owner.resource.as_deref(),
        _ => None,
    };
    Node {
        address: address(site, judged.finding.object.identifiers().chain(service)),
        subject: Subject::Object { judged, through },
        held_by: Vec::new(),
    }
}
