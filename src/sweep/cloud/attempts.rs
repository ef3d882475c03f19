//! Retries, times out and logs the attempts of one AWS call.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};
use tracing::{Instrument, debug, debug_span, field};

use crate::sweep::model::{ApiCall, ErrorKind};

/// After this many retries of a transient error the call fails, and its caller starts over.
const MOST_FAULT_RETRIES: u32 = 7;
/// How long a call is retried if its caller cannot start over. The endpoint is then reported as down.
const SHORT_OUTAGE: Duration = Duration::from_secs(30);
const FIRST_BACKOFF: Duration = Duration::from_millis(100);
const LONGEST_BACKOFF: Duration = Duration::from_secs(5);

const USUAL_REPLY_TIME: Duration = Duration::from_secs(45);
const LONGEST_REPLY_TIME: Duration = Duration::from_secs(180);

/// The slowest attempt of each action so far. The timeout is twice that, within bounds, since a fixed timeout would
/// never let a slow page arrive.
#[derive(Default)]
pub struct ReplyTimes(Mutex<HashMap<ApiCall, Duration>>);

impl ReplyTimes {
    /// `None` when no reply comes in time.
    pub async fn wait<T>(&self, api_call: ApiCall, request: impl Future<Output = T>) -> Option<T> {
        let (began, known) = (Instant::now(), self.slowest().get(&api_call).copied());
        let allowed = (known.unwrap_or_default() * 2).clamp(USUAL_REPLY_TIME, LONGEST_REPLY_TIME);
        let reply = timeout(allowed, request).await.ok();
        let mut slowest = self.slowest();
        let known = slowest.entry(api_call).or_default();
        *known = began.elapsed().max(*known);
        reply
    }

    fn slowest(&self) -> MutexGuard<'_, HashMap<ApiCall, Duration>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Tries {
    max_retries: u32,
    /// For work that cannot start over.
    is_patient: bool,
    /// An outage counts from here, since a call that hangs takes longer than a short one lasts.
    first_fault: Option<Instant>,
    throttles: u32,
    faults: u32,
}

impl Tries {
    pub fn new(max_retries: u32, is_patient: bool) -> Self {
        Self {
            max_retries,
            is_patient,
            first_fault: None,
            throttles: 0,
            faults: 0,
        }
    }

    fn may_pass(&mut self) -> bool {
        match self.is_patient {
            true => self.first_fault.get_or_insert_with(Instant::now).elapsed() < SHORT_OUTAGE,
            false => self.faults < MOST_FAULT_RETRIES,
        }
    }

    /// Sleeps and says yes if the call is worth another try.
    pub async fn back_off(&mut self, kind: ErrorKind) -> bool {
        let may_pass = kind == ErrorKind::Transient && self.may_pass();
        let count = match kind {
            ErrorKind::Throttled => &mut self.throttles,
            _ if may_pass => &mut self.faults,
            _ => return false,
        };
        if *count >= self.max_retries {
            return false;
        }
        let ceiling = FIRST_BACKOFF
            .saturating_mul(2_u32.saturating_pow(*count))
            .min(LONGEST_BACKOFF);
        *count += 1;
        sleep(ceiling.mul_f64(fastrand::f64())).await;
        true
    }
}

/// `request` may record a `request_id` on the current span. Of an error's message, only the code before
/// its colon is logged.
pub async fn logged<T, E>(
    action: &str,
    tries: &Tries,
    request: impl Future<Output = Result<T, E>>,
    message: fn(&E) -> &str,
) -> Result<T, E> {
    let attempt = tries
        .throttles
        .saturating_add(tries.faults)
        .saturating_add(1);
    let span = debug_span!("call", action = %action, attempt, request_id = field::Empty);
    let began = Instant::now();
    let reply = request.instrument(span.clone()).await;
    let code = reply
        .as_ref()
        .err()
        .and_then(|error| message(error).split(':').next());
    debug!(parent: &span, ms = began.elapsed().as_millis(), error = code.map(field::display));
    reply
}
