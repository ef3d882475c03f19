//! Mirrors AWS's token buckets on the client, and slows down when others drain them.

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::sweep::model::{ApiCall, ELB_ACCOUNT, RateLimit};

/// Tokens to leave in AWS's bucket, since calls do not arrive as evenly as they are sent.
const RESERVE: f64 = 2.0;
/// One throttled call may be chance. Two running show that others have drained the bucket.
const FIRST_SLOWDOWN: f64 = 0.8;
const NEXT_SLOWDOWN: f64 = 0.5;
/// Each accepted call raises `share` by this factor and this step. A slower recovery would be throttled less, but would
/// starve beside callers that do not slow down.
const RECOVERY: (f64, f64) = (1.3, 0.02);
const LEAST_SHARE: f64 = 0.02;
/// Others may have emptied the bucket, so a burst begins small and grows with each accepted call.
const FIRST_WINDOW: f64 = 2.0;
/// No more is begun at once than can be sent in this many seconds.
const WINDOW_SECONDS: f64 = 4.0;
/// Calls in flight are throttled together, so throttles within this time cause only one slowdown.
const ONE_EPISODE: Duration = Duration::from_millis(500);

/// This many throttled calls within this time mean that other callers keep draining the bucket.
const CROWDED: (usize, Duration) = (10, Duration::from_secs(120));

pub struct Pacer {
    api_calls: HashMap<ApiCall, Bucket>,
    elb_account: Bucket,
}

impl Pacer {
    pub fn new() -> Self {
        let buckets = ApiCall::ALL
            .iter()
            .filter(|it| it.counted_as() == **it)
            .map(|api_call| (*api_call, Bucket::new(api_call.rate_limit())));
        Self {
            api_calls: buckets.collect(),
            elb_account: Bucket::new(ELB_ACCOUNT),
        }
    }

    pub async fn wait_for_turn(&self, api_call: ApiCall) {
        for bucket in self.buckets(api_call) {
            bucket.take().await;
        }
    }

    pub fn accepted(&self, api_call: ApiCall) {
        for bucket in self.buckets(api_call) {
            bucket.update(|level| {
                level.share = (level.share * RECOVERY.0 + RECOVERY.1).min(1.0);
                level.was_throttled = false;
                level.accepted += 1.0;
            });
        }
    }

    pub fn throttled(&self, api_call: ApiCall) {
        for bucket in self.buckets(api_call) {
            bucket.update(|level| {
                level.tokens = 0.0;
                level.throttles.push_front(Instant::now());
                level.throttles.truncate(CROWDED.0);
                if level
                    .slowed
                    .is_none_or(|slowed| slowed.elapsed() >= ONE_EPISODE)
                {
                    let slowdown = if level.was_throttled {
                        NEXT_SLOWDOWN
                    } else {
                        FIRST_SLOWDOWN
                    };
                    level.share = (level.share * slowdown).max(LEAST_SHARE);
                    level.slowed = Some(Instant::now());
                }
                level.was_throttled = true;
            });
        }
    }

    /// Others keep draining a bucket that this call draws on.
    pub fn is_crowded(&self, api_call: ApiCall) -> bool {
        let is_crowded = |level: &mut Level| {
            level.throttles.len() == CROWDED.0
                && level.throttles.iter().all(|it| it.elapsed() < CROWDED.1)
        };
        self.buckets(api_call).any(|it| it.update(is_crowded))
    }

    /// How many such calls are worth having under way at once.
    pub fn window(&self, api_call: ApiCall) -> f64 {
        let window = |bucket: &Bucket| {
            bucket.update(|level| {
                let sendable = level
                    .tokens
                    .max(bucket.limit.per_second * level.share * WINDOW_SECONDS);
                sendable.min(FIRST_WINDOW + level.accepted)
            })
        };
        self.buckets(api_call).map(window).fold(f64::MAX, f64::min)
    }

    fn buckets(&self, api_call: ApiCall) -> impl Iterator<Item = &Bucket> + Send {
        self.api_calls
            .get(&api_call.counted_as())
            .into_iter()
            .chain(api_call.is_elb().then_some(&self.elb_account))
    }
}

struct Bucket {
    limit: RateLimit,
    /// Fair, so that no call starves.
    queue: tokio::sync::Mutex<()>,
    level: Mutex<Level>,
}

struct Level {
    tokens: f64,
    /// The part of the refill that this process counts on.
    share: f64,
    accepted: f64,
    was_throttled: bool,
    refilled: Instant,
    slowed: Option<Instant>,
    /// When the last few calls were throttled, the latest first.
    throttles: VecDeque<Instant>,
}

impl Bucket {
    fn new(limit: RateLimit) -> Self {
        let level = Level {
            tokens: limit.burst,
            share: 1.0,
            accepted: 0.0,
            was_throttled: false,
            refilled: Instant::now(),
            slowed: None,
            throttles: VecDeque::new(),
        };
        Self {
            limit,
            queue: tokio::sync::Mutex::default(),
            level: Mutex::new(level),
        }
    }

    async fn take(&self) {
        let _turn = self.queue.lock().await;
        while let Some(wait) = self.update(|level| {
            if level.tokens >= 1.0 {
                level.tokens -= 1.0;
                return None;
            }
            let seconds = (1.0 - level.tokens) / (self.limit.per_second * level.share);
            Some(Duration::from_secs_f64(seconds).max(Duration::from_millis(1)))
        }) {
            sleep(wait).await;
        }
    }

    fn update<T>(&self, change: impl FnOnce(&mut Level) -> T) -> T {
        let mut level = self.level.lock().unwrap_or_else(PoisonError::into_inner);
        let now = Instant::now();
        let refill = (now - level.refilled).as_secs_f64() * self.limit.per_second * level.share;
        level.tokens = (level.tokens + refill).min(self.limit.burst - RESERVE);
        level.refilled = now;
        change(&mut level)
    }
}
