//! What holds what: `security group sg-1 <- load balancer web: deletion protection is on`.

use std::collections::HashMap;

use super::describe::{label, reason};
use crate::sweep::decide::holders::{Findings, Held};
use crate::sweep::model::{Finding, Key, Kind, Reason};

const LONGEST: usize = 6;

pub struct Chains<'a> {
    findings: &'a Findings,
    /// What each object holds, of the guarded groups and the cluster's own.
    holds: HashMap<Key, Vec<&'a Finding>>,
}

impl<'a> Chains<'a> {
    pub fn new(findings: &'a Findings) -> Self {
        Self {
            findings,
            holds: findings.held_by_each(),
        }
    }

    /// From what Terraform wants to delete, through `finding`, down to the cause.
    pub fn through(&self, finding: &'a Finding) -> Vec<&'a Finding> {
        let mut chain = vec![finding];
        let is_new = |chain: &[&Finding], next: &Finding| {
            chain.len() < LONGEST
                && chain
                    .iter()
                    .all(|link| link.object.key() != next.object.key())
        };
        while let Some(cause) = chain
            .last()
            .and_then(|last| self.cause(last))
            .filter(|cause| is_new(&chain, cause))
        {
            chain.push(cause);
        }
        while let Some(held) = chain
            .first()
            .and_then(|first| self.held_by(first))
            .filter(|held| is_new(&chain, held))
        {
            chain.insert(0, held);
        }
        chain
    }

    fn cause(&self, finding: &'a Finding) -> Option<&'a Finding> {
        let follows_holder = matches!(
            finding.reason,
            Reason::Held | Reason::Needed | Reason::PartOf | Reason::Leftover
        );
        // Another group holds it only by a rule, which would be revoked if nothing else held it.
        let holders = self.findings.holders_of(Held::Object(finding)).into_iter();
        let worst = holders.max_by_key(|holder| (!holder.by_rule, holder.finding.hold));
        worst
            .filter(|_| follows_holder)
            .map(|holder| holder.finding)
    }

    fn held_by(&self, finding: &Finding) -> Option<&'a Finding> {
        let held = self
            .holds
            .get(&finding.object.key())
            .filter(|_| finding.reason != Reason::Guarded)?;
        held.iter()
            .max_by_key(|held| {
                (
                    held.reason == Reason::Guarded,
                    held.object.kind() == Kind::SecurityGroup,
                )
            })
            .copied()
    }
}

pub fn line(chain: &[&Finding]) -> String {
    let links: Vec<String> = chain.iter().map(|link| label(link)).collect();
    format!(
        "{}: {}",
        links.join(" <- "),
        chain.last().map(|cause| reason(cause)).unwrap_or_default()
    )
}
