//! Records what was removed, and which deletes were sent but not confirmed.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use tokio::time::Instant;

use crate::sweep::model::{ApiCall, CloudError, ErrorKind, Finding, Incarnation, Key, Object};

/// How long a listing may go on showing what AWS has agreed to remove.
const LONGEST_LAG: Duration = Duration::from_secs(120);

#[derive(Debug, Default)]
pub struct Removals {
    /// A write went out, and no reply has said what came of it.
    sent: BTreeMap<Key, Finding>,
    removed: BTreeMap<Incarnation, Finding>,
    /// Those of `removed` that are only missing from a listing, with no reply to confirm the delete.
    presumed: BTreeSet<Incarnation>,
    /// When each of the others was confirmed, and by which call.
    confirmed: BTreeMap<Incarnation, (Instant, ApiCall)>,
}

impl Removals {
    pub fn removed(&self) -> impl ExactSizeIterator<Item = &Finding> {
        self.removed.values()
    }

    pub fn unconfirmed(&self) -> impl Iterator<Item = &Finding> {
        self.sent.values()
    }

    pub fn includes(&self, object: &Object) -> bool {
        self.removed.contains_key(&object.incarnation())
    }

    /// Whether AWS confirmed the delete, which outweighs a listing that still shows the object.
    pub fn confirms(&self, object: &Object) -> bool {
        let id = object.incarnation();
        self.removed.contains_key(&id) && !self.presumed.contains(&id)
    }

    pub fn is_in_doubt(&self, finding: &Finding) -> bool {
        self.sent.contains_key(&finding.object.key())
    }

    pub fn note_sent(&mut self, finding: &Finding) {
        self.sent.insert(finding.object.key(), finding.clone());
    }

    pub fn note_had_no_effect(&mut self, finding: &Finding) {
        self.sent.remove(&finding.object.key());
    }

    pub fn note_confirmed(&mut self, finding: &Finding, by: ApiCall) {
        self.note_removed(finding);
        self.confirmed
            .insert(finding.object.incarnation(), (Instant::now(), by));
    }

    /// Takes back a confirmed removal, and returns an error, if a look still lists the object after `LONGEST_LAG`.
    pub fn take_back_if_overdue(&mut self, object: &Object, looked: Instant) -> Option<CloudError> {
        let (when, api_call) = *self.confirmed.get(&object.incarnation())?;
        if looked < when + LONGEST_LAG {
            return None;
        }
        self.sent
            .insert(object.key(), self.removed.remove(&object.incarnation())?);
        let message =
            "it accepted the request, and still lists the object minutes later".to_owned();
        Some(CloudError {
            api_call,
            kind: ErrorKind::Other,
            message,
        })
    }

    fn note_removed(&mut self, finding: &Finding) {
        self.sent.remove(&finding.object.key());
        self.presumed.remove(&finding.object.incarnation());
        self.removed
            .insert(finding.object.incarnation(), finding.clone());
    }

    /// From now on, listings outweigh the replies so far.
    pub fn doubt_replies(&mut self) {
        self.presumed.extend(self.removed.keys().cloned());
    }

    /// A write whose reply was lost took effect if its object is no longer there. A stale listing
    /// can miss an object, so one that comes back is in doubt again. Returns those newly gone.
    pub fn settle_unanswered_writes(&mut self, is_there: impl Fn(&Object) -> bool) -> Vec<Finding> {
        let has_returned = |id: &Incarnation| {
            let removed = self.removed.get(id);
            removed.is_some_and(|finding| is_there(&finding.object))
        };
        for id in Vec::from_iter(self.presumed.extract_if(.., has_returned)) {
            let finding = self.removed.remove(&id);
            self.sent.extend(finding.map(|finding| (id.0, finding)));
        }
        let gone = self.sent.values().filter(|sent| !is_there(&sent.object));
        let gone: Vec<Finding> = gone.cloned().collect();
        for finding in &gone {
            self.note_removed(finding);
            self.presumed.insert(finding.object.incarnation());
        }
        gone
    }
}
