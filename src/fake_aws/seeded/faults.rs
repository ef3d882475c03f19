//! What goes wrong in a story's first run.

use std::time::Duration;

use super::story::Plot;
use crate::fake_aws::calls::Call;
use crate::fake_aws::{Aws, Fault, Limits};
use crate::sweep::model::{ApiCall, ErrorKind};
use crate::sweep::run::endings::Patience;

const TEARDOWN_WAIT: Duration = Duration::from_secs(70);

/// One run's arguments, and the reasons that it has been given to fail.
#[derive(Clone, Debug)]
pub struct Trial {
    pub limits: Limits,
    pub patience: Patience,
    /// Calls of this action are refused.
    pub refused: Option<ApiCall>,
    /// Counted from the run's first call.
    pub killed_at_call: Option<usize>,
    pub is_hurried: bool,
    /// AWS may hide anything from it for a while.
    pub is_shaken: bool,
    /// Another process does the same at the same time.
    pub has_twin: bool,
}

impl Trial {
    pub fn calm(patience: Patience) -> Self {
        let limits = Limits {
            teardown_wait: TEARDOWN_WAIT,
            ..Limits::default()
        };
        Self {
            limits,
            patience,
            refused: None,
            killed_at_call: None,
            is_hurried: false,
            is_shaken: false,
            has_twin: false,
        }
    }

    /// Every fault ends with the run, or earlier.
    pub fn stormy(
        aws: &mut Aws,
        plot: Plot,
        is_over: impl Fn() -> bool + Clone + Send + 'static,
    ) -> Self {
        let mut trial = Self::calm(Patience::Guard(TEARDOWN_WAIT));
        match aws.roll(16) {
            0..=4 => {
                let (most, is_over) = (aws.pick(&[30, 100, 250]), is_over.clone());
                let nth = aws.rng.usize(1..most);
                aws.at_call(nth, move |aws| {
                    if !is_over() {
                        aws.interrupt();
                    }
                });
                trial.killed_at_call = Some(nth);
            }
            5 | 6 => {
                let (api_call, is_over) = (aws.pick(ApiCall::ALL), is_over.clone());
                let kind = aws.pick(&[
                    ErrorKind::Denied,
                    ErrorKind::Denied,
                    ErrorKind::Credentials,
                    ErrorKind::Other,
                ]);
                let from = aws.now + aws.pick(&[0.0, 5.0, 10.0]);
                aws.inject(move |aws, call| {
                    (call.api_call == api_call && aws.now >= from && !is_over())
                        .then_some(Fault::Error(kind))
                });
                trial.refused = Some(api_call);
            }
            7 => trial.limits.max_deletions = Some(aws.rng.usize(..6)),
            8 => {
                trial.limits.timeout = Duration::from_secs(aws.rng.u64(1..20));
                trial.is_hurried = true;
            }
            9 | 10 => trial.has_twin = true,
            _ => {}
        }
        if aws.one_in(2) {
            shake(aws, is_over.clone());
            trial.is_shaken = true;
        }
        if aws.one_in(6) {
            deny_cluster(aws, plot, is_over);
            trial.is_shaken = true;
        }
        trial
    }
}

/// Throttling, 5xx, lost replies and silence, for up to a minute.
fn shake(aws: &mut Aws, is_over: impl Fn() -> bool + Send + 'static) {
    let (until, share) = (
        aws.now + aws.seconds_up_to(60.0),
        aws.pick(&[0.03, 0.1, 0.33, 0.9]),
    );
    let mut rng = aws.rng.fork();
    aws.inject(move |aws, call| {
        let share = if call.write.is_some() {
            f64::max(share, 0.3)
        } else {
            share
        };
        (aws.now < until && rng.f64() < share && !is_over()).then(|| match rng.u32(..60) {
            0 => Fault::Hang,
            1..20 => Fault::LostReply,
            20..40 => Fault::Error(ErrorKind::Transient),
            _ => Fault::Error(ErrorKind::Throttled),
        })
    });
}

/// EKS has been seen to deny a live cluster. Here it does so for up to five seconds on end.
fn deny_cluster(aws: &mut Aws, plot: Plot, is_over: impl Fn() -> bool + Send + 'static) {
    let (mut to_come, length) = (aws.rng.i32(0..8), aws.seconds_up_to(5.0));
    // Nothing in this VPC shows a cluster in a peered one, unless EKS has once spoken of it.
    let (mut began, needs_a_true_answer) = (None, plot == Plot::Tenanted);
    let first_call = aws.calls.len();
    aws.inject(move |aws, call| {
        let is_answer = |it: &Call| {
            (it.process, it.api_call) == (call.process, ApiCall::DescribeCluster)
                && it.error.is_none()
                && it.at + 2.0 < aws.now
        };
        let asks = call.api_call == ApiCall::DescribeCluster
            && !is_over()
            && (!needs_a_true_answer || aws.calls[first_call..].iter().any(is_answer));
        to_come -= i32::from(asks);
        let denies = asks && to_come < 0 && aws.now <= *began.get_or_insert(aws.now) + length;
        denies.then_some(Fault::Error(ErrorKind::NotFound))
    });
}
