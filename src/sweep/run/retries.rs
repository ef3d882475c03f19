//! When to try a refused removal again, and when to stop.

use std::collections::HashMap;
use std::time::Duration;

use tokio::time::Instant;

use crate::sweep::model::{CloudError, ErrorKind, Key};

const TRIES_FOR_UNKNOWN_ERRORS: u32 = 3;
const RETRY_STEP: Duration = Duration::from_millis(750);
const LONGEST_RETRY_PAUSE: Duration = Duration::from_secs(3);
/// A call that keeps failing takes seconds each time, and the next look waits for it.
const PAUSE_AFTER_FAULT: Duration = Duration::from_secs(5);
const LONGEST_PAUSE_AFTER_FAULT: Duration = Duration::from_secs(60);

#[derive(Debug, Default)]
pub struct Retries {
    tried: HashMap<Key, Tried>,
    /// The errors that more tries cannot help.
    pub final_errors: HashMap<Key, CloudError>,
}

#[derive(Debug)]
struct Tried {
    times: u32,
    since: Instant,
    next: Instant,
}

impl Retries {
    /// Notes that a delete or its inspection failed, and schedules the retry. With no error, it is always retried.
    pub fn note_refusal(&mut self, key: Key, error: Option<CloudError>) {
        let now = Instant::now();
        let tried = self.tried.entry(key.clone()).or_insert(Tried {
            times: 0,
            since: now,
            next: now,
        });
        tried.times += 1;
        let (step, longest) = match &error {
            Some(error) if error.kind == ErrorKind::Transient && tried.times > 1 => {
                (PAUSE_AFTER_FAULT, LONGEST_PAUSE_AFTER_FAULT)
            }
            _ => (RETRY_STEP, LONGEST_RETRY_PAUSE),
        };
        tried.next = now + step.saturating_mul(tried.times).min(longest);
        let is_final = |error: &CloudError| match error.kind {
            ErrorKind::Denied | ErrorKind::Protected => true,
            ErrorKind::Busy => now - tried.since >= key.kind.spec().busy_patience,
            ErrorKind::Other => tried.times >= TRIES_FOR_UNKNOWN_ERRORS,
            ErrorKind::NotFound
            | ErrorKind::Throttled
            | ErrorKind::Transient
            | ErrorKind::Credentials => false,
        };
        match error.filter(is_final) {
            Some(error) => self.final_errors.insert(key, error),
            None => self.final_errors.remove(&key),
        };
    }

    /// Restarts the wait for busy objects, since the teardown may yet delete what depends on them.
    pub fn renew_patience(&mut self) {
        self.tried
            .values_mut()
            .for_each(|tried| tried.since = Instant::now());
        self.final_errors
            .retain(|_, error| error.kind != ErrorKind::Busy);
    }

    pub fn forget(&mut self, key: &Key) {
        self.tried.remove(key);
        self.final_errors.remove(key);
    }

    pub fn is_due(&self, key: &Key) -> bool {
        self.tried
            .get(key)
            .is_none_or(|tried| tried.next <= Instant::now())
    }
}
