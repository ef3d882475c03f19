//! Makes a look and decides on it, and remembers what later looks will need.

use std::time::Duration;

use futures::future::join_all;
use futures::try_join;
use tokio::time::Instant;

use super::Sweeper;
use crate::sweep::decide::decision::{Decision, decide};
use crate::sweep::decide::life;
use crate::sweep::model::{
    By, ClusterStatus, Depth, EksView, Facts, Kind, LifeFacts, Object, Reason, Sign,
};
use crate::sweep::run::inspect;
use crate::sweep::run::observe::look::{Failure, look};
use crate::sweep::run::outcome::Progress;

const VPC_TAGS_LIFETIME: Duration = Duration::from_secs(10);

impl Sweeper {
    pub(super) async fn judge_once(&mut self, hypothetical: bool) -> Result<(), Failure> {
        let status = self.look(Depth::Everything).await?;
        let decision = self.decide(&status, hypothetical);
        if self.client.is_for_census() {
            self.decision = Some(decision);
            return Ok(());
        }
        let unsure = decision
            .findings()
            .removable()
            .map(|finding| &finding.object)
            .filter(|object| object.kind().spec().is_inspected());
        self.memory.history.objections =
            inspect::inspect(&self.client, &self.inventory, &Vec::from_iter(unsure)).await?;
        self.decision = Some(self.decide(&status, hypothetical));
        Ok(())
    }

    pub(super) async fn look(&mut self, depth: Depth) -> Result<ClusterStatus, Failure> {
        // Only the deepest look lists volumes that are not in `also_remove`, so a sign from a volume needs it.
        let is_by_volume = |sign: &Sign| matches!(sign, Sign::Used { object, .. } if !object.kind().spec().has_vpc());
        let mut signs = self.status.iter().flat_map(|(status, _)| &status.signs);
        let depth = if depth >= Depth::Full && signs.any(is_by_volume) {
            Depth::Everything
        } else if self.job.options.network.is_some() {
            // No part of a network goes unless this very look has found the whole VPC empty.
            depth.max(Depth::Whole)
        } else {
            depth
        };
        let vpc = async {
            if self.vpc_tags_due.is_none_or(|due| due > Instant::now()) {
                return Ok(None);
            }
            let listed = self
                .client
                .list(Kind::Vpc, By::Id, &[&self.job.scope.vpc_id])
                .await;
            Ok(Some(listed?))
        };
        let looked = try_join!(
            look(
                &self.client,
                &self.job,
                &self.keeps,
                &mut self.memory,
                &self.inventory,
                depth
            ),
            vpc
        );
        // EKS's "not found" must come twice in a row, so a failed look resets the count.
        let (inventory, vpcs) = looked.inspect_err(|_| self.inventory.eks = EksView::default())?;
        self.inventory = inventory;
        if let Some(vpcs) = vpcs {
            self.note_vpc_tags(&vpcs);
        }
        self.unmatched.strike_out(&self.job.scope, &self.inventory);
        if depth >= Depth::Full {
            self.renew_objections().await;
        }
        self.outage.end();
        let facts = LifeFacts {
            scope: &self.job.scope,
            managed: &self.job.managed,
            keeps: &self.keeps,
            caller: &self.client.caller,
            inventory: &self.inventory,
            history: &self.memory.history,
        };
        let status = life::assess(facts);
        // Check for a mistyped name only at first. Later, the run may itself have removed all that had the name.
        let is_first_look = self.status.is_none() && self.memory.removals.removed().len() == 0;
        if let Some(meant) = is_first_look
            .then(|| life::meant_instead(facts, &status))
            .flatten()
        {
            return Err(Failure::UnknownName(meant));
        }
        self.memory.history.was_real_cluster = status.is_real_cluster;
        let same_phase = self
            .status
            .take()
            .filter(|(before, _)| before.phase == status.phase);
        self.status = Some((
            status.clone(),
            same_phase.map_or_else(Instant::now, |(_, since)| since),
        ));
        Ok(status)
    }

    /// Someone may tag the VPC to keep it while the run waits for an answer, or for AWS.
    fn note_vpc_tags(&mut self, listed: &[Object]) {
        let scope = &mut self.job.scope;
        let vpc = listed.iter().find(|it| it.id() == scope.vpc_id);
        if let Some(tags) = vpc.and_then(Object::tags) {
            scope.vpc_tags.clone_from(tags);
        }
        self.vpc_tags_due = Some(Instant::now() + VPC_TAGS_LIFETIME);
    }

    /// Repeats the inspections that blocked a removal, since protection gets turned off and targets die. If one fails,
    /// its old result stands.
    async fn renew_objections(&mut self) {
        let (client, inventory) = (&self.client, &self.inventory);
        let before = &self.memory.history.objections;
        let objected = inventory
            .objects()
            .filter_map(|object| Some((before.get(&object.key())?.clone(), object)));
        let renew = async |(old, object): (_, Object)| {
            let read = inspect::inspect(client, inventory, &[&object]).await;
            read.unwrap_or_else(|_| [(object.key(), old)].into())
        };
        self.memory.history.objections = join_all(Vec::from_iter(objected.map(renew)))
            .await
            .into_iter()
            .flatten()
            .collect();
    }

    pub(super) fn decide(&mut self, status: &ClusterStatus, hypothetical: bool) -> Decision {
        let decision = decide(&Facts {
            scope: &self.job.scope,
            restrictions: &self.job.restrictions,
            managed: &self.job.managed,
            options: &self.job.options,
            keeps: &self.keeps,
            caller: &self.client.caller,
            inventory: &self.inventory,
            history: &self.memory.history,
            final_errors: &self.memory.retries.final_errors,
            status,
            phase_age: self
                .status
                .as_ref()
                .map_or(Duration::ZERO, |(_, since)| since.elapsed()),
            hypothetical,
        });
        for own in decision
            .findings()
            .iter()
            .filter(|finding| finding.is_own())
        {
            self.memory.history.note_proof(own);
        }
        self.settle_unanswered_writes(&decision);
        self.memory
            .interfaces
            .focus_on(&self.job.scope, decision.findings());
        decision
    }

    fn settle_unanswered_writes(&mut self, decision: &Decision) {
        let is_there = |object: &Object| match object.try_as_rule_ref() {
            Some(sent) => self.inventory.rules.iter().any(|rule| rule.id == sent.id),
            None => decision.findings().get(&object.key()).is_some_and(|now| {
                now.reason != Reason::ShuttingDown && now.object.created() == object.created()
            }),
        };
        for finding in self.memory.removals.settle_unanswered_writes(is_there) {
            self.memory.retries.forget(&finding.object.key());
            (self.listener)(Progress::Removed(&finding));
        }
    }
}
