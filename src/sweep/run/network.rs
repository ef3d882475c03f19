//! One VPC that a run over a whole account found, and what `reap` decides to do with its network.

use std::collections::BTreeSet;

use itertools::Itertools;
use jiff::Timestamp;
use tokio::time::Instant;

use super::outcome::{Ending, Outcome};
use super::reap::ReapResult;
use crate::sweep::model::{
    DeadNetwork, Evidence, Finding, Incarnation, Job, Key, Kind, Object, Obstacle, Tags,
};

#[derive(Debug, Default)]
pub struct Network {
    pub vpc_id: String,
    pub tags: Tags,
    /// The user gave its id.
    pub is_named: bool,
    /// The clusters that tags in it name, and those of them that are not provably dead.
    pub names: BTreeSet<String>,
    pub not_dead: BTreeSet<String>,
    /// `None` if they could not be listed.
    pub nat_gateways: Option<Vec<Object>>,
    /// `None` unless its removal was asked for.
    pub result: Option<ReapResult>,
    pub obstacles: Vec<Obstacle>,
    pub last_activity: Option<Timestamp>,
    /// What its clusters' own sweeps have just removed. A stale listing may still show it.
    pub swept: BTreeSet<Key>,
    /// A cluster that Terraform is replacing is back by then. Until then nothing of the network goes, and no plan is saved.
    pub not_before: Option<Instant>,
    pub survey: Option<Outcome>,
    pub sweep: Option<Outcome>,
}

impl Network {
    pub fn is_dead(&self) -> bool {
        !self.names.is_empty() && self.not_dead.is_empty()
    }

    pub fn keep_whole(&mut self, obstacles: Vec<Obstacle>) {
        (self.result, self.obstacles) = (Some(ReapResult::Kept), obstacles);
    }

    /// Whether the user asked to delete the VPC, and it stays for a reason other than the user's own keeps or flags.
    pub fn is_left(&self) -> bool {
        match self.result {
            Some(ReapResult::Kept) => {
                (self.is_dead() || self.is_named)
                    && !self.obstacles.iter().any(Obstacle::is_users_wish)
            }
            Some(ReapResult::TooYoung) => self.is_named,
            result => result == Some(ReapResult::Left),
        }
    }

    /// The parts of the network that its sweep may delete, or wait for AWS to release.
    pub fn planned(&self) -> impl Iterator<Item = &Finding> {
        let is_planned = self.result == Some(ReapResult::Planned);
        let findings = self.survey.iter().flat_map(|it| it.findings.iter());
        findings.filter(move |it| is_planned && it.evidence.contains(&Evidence::PartOfDeadNetwork))
    }

    pub fn gateway_names(&self) -> BTreeSet<String> {
        let gateways = self
            .planned()
            .filter(|it| it.object.kind() == Kind::NatGateway);
        let listed = gateways
            .filter_map(|it| it.object.tag("Name"))
            .map(str::to_owned);
        let saved = self.survey.iter().flat_map(|it| &it.options.network);
        listed
            .chain(saved.flat_map(|it| it.gateway_names.clone()))
            .collect()
    }

    /// The Elastic IPs of its NAT gateways that it does not release.
    pub fn kept_addresses(&self) -> Vec<&Finding> {
        // The sweep lists only the Elastic IPs that it was to release, so the survey is needed too.
        let is_going = self.sweep.is_some() || self.result == Some(ReapResult::Planned);
        let outcomes = self.survey.iter().chain(&self.sweep).filter(|_| is_going);
        let addresses = outcomes
            .flat_map(|it| it.findings.iter())
            .filter(|it| it.object.kind() == Kind::ElasticIp);
        let kept = addresses.filter(|it| !it.is_own() || it.reason.is_users_keep());
        kept.unique_by(|it| it.object.id()).collect()
    }

    /// The job that deletes the network. The clusters' own sweeps have ended by now.
    pub fn job(&self) -> Option<Job> {
        let mut job = self.survey.as_ref()?.job();
        let planned: BTreeSet<Incarnation> =
            self.planned().map(|it| it.object.incarnation()).collect();
        // Prefer a saved plan's list. It includes what an earlier run deleted, whose ENIs may linger.
        job.restrictions.only.get_or_insert(planned);
        job.options.also_remove.clear();
        job.options.network = Some(DeadNetwork {
            vpc_tags: job.options.network.take()?.vpc_tags,
            gateway_names: self.gateway_names(),
            leaving: self.swept.clone(),
        });
        Some(job)
    }

    pub fn note_sweep(&mut self, outcome: Outcome) {
        self.obstacles.clone_from(&outcome.obstacles);
        self.result = Some(match outcome.ending {
            Ending::Failed(_) | Ending::Interrupted => ReapResult::Failed,
            Ending::Clear if self.obstacles.is_empty() => ReapResult::Reaped,
            _ => ReapResult::Left,
        });
        self.sweep = Some(outcome);
    }

    /// The sweep's outcome, or else the survey's.
    pub fn outcome(&self) -> Option<&Outcome> {
        self.sweep.as_ref().or(self.survey.as_ref())
    }
}
