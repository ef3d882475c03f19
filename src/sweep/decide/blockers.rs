//! Finds the blockers: objects that stay, and would make Terraform's deletes fail. A run succeeds only if nothing
//! outside state still depends on what Terraform will delete. Endings, previews and reports all use this list.

use std::collections::{BTreeSet, HashMap, VecDeque};

use super::cluster_blockers;
use super::explained::Explained;
use super::holders::{Findings, Holder};
use crate::sweep::model::{
    Blocker, Cause, Class, Condition, Facts, Finding, Key, Kind, Ownership, Phase, Reason,
    Severity, Verdict,
};

pub fn find(facts: &Facts, findings: &Findings) -> Vec<Blocker> {
    let finder = BlockerFinder::new(facts, findings);
    let staying = findings
        .iter()
        .filter(|it| it.verdict() == Verdict::Keep && !follows(findings, it));
    let of_objects = staying.filter_map(|it| finder.of_object(it));
    cluster_blockers::find(facts, findings, &finder.explained)
        .into_iter()
        .chain(of_objects)
        .collect()
}

/// Whether the object stays only because another does. That other object is then the blocker.
fn follows(findings: &Findings, finding: &Finding) -> bool {
    let stays = |holder: &Holder| !holder.by_rule && holder.finding.verdict() == Verdict::Keep;
    finding.reason == Reason::PartOf
        || finding.is_shown_by_interfaces()
        || (finding.reason.is_held_up() && findings.holders_of(finding).iter().any(stays))
}

struct BlockerFinder<'a> {
    facts: &'a Facts<'a>,
    findings: &'a Findings,
    explained: Explained<'a>,
    /// For each object, the security groups and load balancers that it keeps from being deleted.
    holds: HashMap<Key, Vec<&'a Finding>>,
    /// The subnets that each interface, instance or balancer is in.
    subnets: HashMap<Key, BTreeSet<&'a str>>,
}

impl<'a> BlockerFinder<'a> {
    fn new(facts: &'a Facts, findings: &'a Findings) -> Self {
        let mut finder = Self {
            facts,
            findings,
            explained: Explained::by(facts.managed, findings),
            holds: HashMap::new(),
            subnets: HashMap::new(),
        };
        for finding in findings.iter() {
            if let Some(interface) = finding.object.try_as_interface_ref() {
                finder
                    .subnets
                    .entry(findings.whole_of(finding).object.key())
                    .or_default()
                    .insert(&interface.subnet_id);
            }
            for holder in finder.holders_that_matter(finding) {
                finder.holds.entry(holder).or_default().push(finding);
            }
        }
        finder
    }

    fn holders_that_matter(&self, held: &'a Finding) -> Vec<Key> {
        let is_for_others = self.is_terraforms(held) || held.reason == Reason::EksStays;
        let can_be_held = matches!(held.object.kind(), Kind::SecurityGroup | Kind::LoadBalancer);
        if !can_be_held || !(is_for_others || held.reason.is_held_up()) {
            return Vec::new();
        }
        // A rule blocks only if nobody revokes it. The sweep revokes those that reference the cluster's own groups, and
        // Terraform those in its state.
        let rule_stays = |host: &Finding| {
            let rules = self.findings.rules_between(host, held);
            is_for_others
                && (rules.is_empty() || !rules.iter().all(|it| self.facts.managed.deletes(&it.id)))
        };
        let holders = self.findings.holders_of(held).into_iter();
        holders
            .filter(|it| !it.by_rule || rule_stays(it.finding))
            .map(|it| it.finding.object.key())
            .collect()
    }

    fn is_terraforms(&self, group: &Finding) -> bool {
        let (scope, id) = (self.facts.scope, group.object.id());
        // EKS's own group may be listed as guarded too.
        group.reason == Reason::Guarded
            || (scope.guarded_groups.contains(id) && !group.is_own())
            || self.facts.managed.deletes(id)
    }

    /// All that stays because of `cause`, the nearest first.
    fn all_held_by(&self, cause: &Finding) -> Vec<&'a Finding> {
        let (mut all, mut next): (Vec<&Finding>, _) =
            (Vec::new(), VecDeque::from([cause.object.key()]));
        while let Some(holder) = next.pop_front() {
            for held in self.holds.get(&holder).into_iter().flatten() {
                if !all.iter().any(|known| std::ptr::eq(*known, *held)) {
                    all.push(held);
                    next.extend(held.reason.is_held_up().then(|| held.object.key()));
                }
            }
        }
        all
    }

    /// One chain of dependencies, from the outermost object that `cause` blocks down to `cause` itself.
    fn path(&self, cause: &'a Finding) -> Vec<&'a Finding> {
        let mut path = vec![cause];
        while let Some(held) = path
            .first()
            .filter(|it| path.len() == 1 || it.reason.is_held_up())
            .and_then(|holder| {
                let new = self
                    .holds
                    .get(&holder.object.key())?
                    .iter()
                    .filter(|it| !path.iter().any(|known| std::ptr::eq(*known, **it)));
                new.min_by_key(|it| (!it.reason.is_held_up(), !self.is_terraforms(it)))
            })
        {
            path.insert(0, held);
        }
        path
    }

    fn of_object(&self, cause: &'a Finding) -> Option<Blocker> {
        let held = self.all_held_by(cause);
        let class = self.class(cause, &held)?;
        let severity = match self.severity(cause, class, &held)? {
            // The network stays for the successor, which may have taken over what is left.
            Severity::Error if self.facts.status.has_successor => Severity::Warning,
            severity => severity,
        };
        let mut path = self.path(cause);
        let outermost = *path.first()?;
        path.pop();
        Some(Blocker {
            cause: Cause::Object(cause.object.key()),
            class,
            severity,
            network: self
                .network_held_by(outermost)
                .into_iter()
                .max_by_key(|key| self.facts.managed.deletes(&key.id))
                .filter(|_| path.is_empty() || !self.is_terraforms(outermost)),
            holds: path.iter().map(|it| it.object.key()).collect(),
        })
    }

    /// The VPC or the subnets that cannot be deleted while this object exists.
    fn network_held_by(&self, Finding { object, .. }: &Finding) -> Vec<Key> {
        let is_group = object
            .try_as_group_ref()
            .is_some_and(|it| it.name != "default");
        if is_group || object.kind().spec().holds_vpc() {
            return vec![Key::new(Kind::Vpc, &self.facts.scope.vpc_id)];
        }
        let subnets = self.subnets.get(&object.key()).into_iter().flatten();
        subnets.map(|id| Key::new(Kind::Subnet, id)).collect()
    }

    fn class(&self, cause: &Finding, held: &[&Finding]) -> Option<Class> {
        let kind = cause.object.kind();
        let takes_room = kind.spec().holds_vpc()
            || matches!(
                kind,
                Kind::Instance | Kind::LoadBalancer | Kind::NetworkInterface | Kind::SecurityGroup
            );
        let is_contested = matches!(
            cause.reason,
            Reason::Shared | Reason::OtherCluster(_) | Reason::OtherAccount(_)
        );
        let is_doubtful = cause.ownership == Ownership::Likely
            || cause.reason == Reason::TagsUnread
            || (is_contested && (cause.is_own() || (cause.is_marked() && cause.creator.is_some())));
        Some(match &cause.reason {
            reason if reason.is_hopeless() => Class::Own,
            _ if !takes_room && held.is_empty() => return None,
            Reason::ClusterAlive | Reason::NodeUnconfirmed(_) => return None,
            Reason::NodeLives(_) if self.facts.phase() == Phase::Alive => return None,
            Reason::EksStays if held.iter().any(|it| it.reason.is_held_up()) => Class::OutlivesEks,
            Reason::EksStays => return None,
            Reason::Serves(target)
                if self
                    .findings
                    .get(&Key::new(Kind::LoadBalancer, target))
                    .is_some_and(|it| it.reason.is_users_keep()) =>
            {
                Class::Kept
            }
            Reason::NotEnabled | Reason::Serves(_) | Reason::Held => Class::Own,
            _ if held.iter().any(|it| it.reason == Reason::EksStays)
                && !self.is_in_terraforms_way(held) =>
            {
                Class::OutlivesEks
            }
            Reason::Guarded | Reason::InState(_) => Class::Unknown,
            reason if reason.is_users_keep() && cause.ownership != Ownership::Foreign => {
                Class::Kept
            }
            _ if is_doubtful => Class::Doubtful,
            _ if cause.is_own() => Class::Kept,
            _ if self.findings.maker_of(cause).is_some() => Class::OtherMaker,
            _ => Class::Unknown,
        })
    }

    fn is_in_terraforms_way(&self, held: &[&Finding]) -> bool {
        held.iter().any(|it| self.is_terraforms(it))
    }

    /// `None` if `cause` is not known to block any delete.
    fn severity(&self, cause: &Finding, class: Class, held: &[&Finding]) -> Option<Severity> {
        let (scope, status) = (self.facts.scope, self.facts.status);
        match class {
            Class::Own if self.is_hopeless(&cause.reason) => return Some(Severity::Hopeless),
            Class::Own => return Some(Severity::Error),
            Class::OutlivesEks => return Some(Severity::Warning),
            _ => {}
        }
        if class != Class::Kept
            && !cause.reason.is_users_keep()
            && !cause.reason.may_be_adopted()
            && held.iter().any(|it| it.reason.is_held_up())
        {
            return Some(Severity::Error);
        }
        // Terraform may delete `cause`, but it will not delete the cluster's leftovers that `cause` holds up.
        if self.explained.includes(cause) && !held.iter().any(|it| it.reason.is_held_up()) {
            return None;
        }
        let is_doomed = |key: &Key| {
            self.facts.managed.deletes(&key.id) || self.facts.managed.deletes(&scope.vpc_id)
        };
        let holds_network = held
            .iter()
            .copied()
            .filter(|it| it.reason.is_held_up())
            .chain([cause])
            .any(|it| self.network_held_by(it).iter().any(is_doomed));
        // Terraform, or whatever made the cluster, deletes guarded groups and the control plane's groups itself.
        let is_going = cause.reason == Reason::Guarded || self.is_control_planes(cause);
        let holds_group = !is_going && self.is_in_terraforms_way(held);
        if holds_network || (holds_group && self.facts.managed.deletes_anything()) {
            return Some(
                if self.may_be_terraforms_service(cause) || may_not_hold(cause) {
                    Severity::Warning
                } else {
                    Severity::Error
                },
            );
        }
        // A VPC in which another cluster lives is not about to be deleted.
        let is_notable =
            status.neighbours.is_empty() && (class == Class::OtherMaker || is_notable(cause));
        (class != Class::Unknown && class != Class::OtherMaker || holds_group || is_notable)
            .then_some(Severity::Warning)
    }

    /// Whether this is a security group in the cluster's `vpc_config`. If the run never saw the cluster, only the
    /// description that terraform-aws-eks gives the group shows that.
    fn is_control_planes(&self, finding: &Finding) -> bool {
        finding
            .object
            .try_as_group_ref()
            .is_some_and(|group| match &self.facts.history.cluster {
                Some(cluster) => cluster.configured_groups.contains(&group.id),
                None => group.description == "EKS cluster security group",
            })
    }

    /// Whether waiting cannot help. The same destroy may delete an endpoint service, so that counts only once the
    /// teardown is over.
    fn is_hopeless(&self, reason: &Reason) -> bool {
        match reason {
            Reason::NotEnabled => self.facts.phase() != Phase::Alive,
            Reason::EndpointService(_) => self.facts.status.is_settled(),
            reason => reason.is_hopeless(),
        }
    }

    /// Whether this is an unknown AWS service's ENI that may go with a resource in state: Terraform deletes all its
    /// security groups, and none is guarded.
    fn may_be_terraforms_service(&self, cause: &Finding) -> bool {
        let scope = self.facts.scope;
        cause.reason == Reason::NotOurs
            && cause.object.try_as_interface_ref().is_some_and(|it| {
                let is_states = |id: &String| {
                    self.facts.managed.deletes(id) && !scope.guarded_groups.contains(id)
                };
                it.requester_managed && !it.groups.is_empty() && it.groups.iter().all(is_states)
            })
    }
}

/// Nothing confirms that AWS refuses to delete a VPC for an accepted peering connection.
fn may_not_hold(finding: &Finding) -> bool {
    let part = finding.object.try_as_network_ref();
    part.is_some_and(|it| {
        it.kind == Kind::PeeringConnection && it.condition != Condition::AwaitsAcceptance
    })
}

/// Whether the object deserves a warning, since Kubernetes is as likely to have made it as Terraform. A security group
/// with the cluster's tag and no controller's signature is nearly always Terraform's.
fn is_notable(finding: &Finding) -> bool {
    match &finding.reason {
        Reason::NoSignature => finding.object.kind() != Kind::SecurityGroup,
        Reason::Service(owner) => owner.service.is_notable,
        _ => false,
    }
}
