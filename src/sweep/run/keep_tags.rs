//! Writes the keep tag on kept objects, so that a later run keeps them without being told.

use std::collections::BTreeMap;

use futures::future::join_all;
use tokio::time::Instant;

use super::tag_cache::TagCache;
use crate::sweep::cloud::client::{Client, Written};
use crate::sweep::decide::decision::Decision;
use crate::sweep::model::{CloudError, ErrorKind, Finding, Incarnation, Phase};

/// After this many failures, the removals go on without the tag.
const MOST_FAILURES: u8 = 3;

#[derive(Clone, Debug)]
pub struct Tagging {
    pub finding: Finding,
    /// `None` if the run ended before AWS had answered.
    pub result: Option<Result<(), CloudError>>,
    phase: Phase,
    failures: u8,
}

#[derive(Debug, Default)]
pub struct KeepTags(BTreeMap<Incarnation, Tagging>);

impl KeepTags {
    pub fn all(&self) -> Vec<Tagging> {
        self.0.values().cloned().collect()
    }

    /// Writes the tags that are due. False if any was still unsent at `expiry`. A failure is only recorded.
    pub async fn write(
        &mut self,
        client: &Client,
        decision: &Decision,
        phase: Phase,
        cache: &mut TagCache,
        expiry: Instant,
    ) -> bool {
        let due = Vec::from_iter(
            decision
                .approve_keep_tags()
                .filter(|(_, it)| self.is_due(it, phase)),
        );
        for &(_, finding) in &due {
            cache.forget(&finding.object);
            let id = finding.object.incarnation();
            let failures = self.0.get(&id).map_or(0, |it| it.failures);
            self.0.insert(
                id,
                Tagging {
                    finding: finding.clone(),
                    result: None,
                    phase,
                    failures,
                },
            );
        }
        let replies = join_all(
            due.iter()
                .map(|(write, _)| client.write(write, expiry, || ())),
        )
        .await;
        let is_in_time = !replies.iter().any(|it| matches!(it, Written::Expired));
        let is_moving = replies.iter().any(|it| matches!(it, Written::Done));
        for ((write, finding), reply) in due.iter().zip(replies) {
            let error = |kind, message: &str| CloudError {
                api_call: write.api_call(),
                kind,
                message: message.to_owned(),
            };
            let result = match reply {
                Written::Done => Ok(()),
                Written::Failed(error) => Err(error),
                // AWS also says "not found" of an object that is too new, so this is a failure to retry.
                Written::NotFound => Err(error(ErrorKind::NotFound, "it did not find the object")),
                // Other tags went through, so this one was only queued behind them. That is no failure.
                Written::Expired if is_moving => continue,
                Written::Expired => Err(error(ErrorKind::Transient, "no reply in time")),
            };
            self.0.entry(finding.object.incarnation()).and_modify(|it| {
                it.failures += u8::from(result.is_err());
                it.result = Some(result);
            });
        }
        is_in_time
    }

    /// A controller can strip the tag while its cluster is being deleted, so one that is missing
    /// afterwards is written again.
    fn is_due(&self, finding: &Finding, phase: Phase) -> bool {
        self.0
            .get(&finding.object.incarnation())
            .is_none_or(|last| match &last.result {
                Some(Ok(())) => last.phase != phase,
                Some(Err(error)) => {
                    error.kind != ErrorKind::Denied && last.failures < MOST_FAILURES
                }
                None => true,
            })
    }
}
