//! What goes wrong in a story's first run.

use std::time::Duration;

use crate::fake_aws::{Aws, Fault};
use crate::sweep::config::settings::Limits;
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
        }
    }

    /// Every fault ends with the run, or earlier.
    pub fn stormy(aws: &mut Aws, is_over: impl Fn() -> bool + Clone + Send + 'static) -> Self {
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
            _ => {}
        }
        if aws.one_in(2) {
            shake(aws, is_over.clone());
        }
        if aws.one_in(8) {
            // EKS has been seen to deny a live cluster once.
            let mut to_come = aws.rng.i32(0..6);
            aws.inject(move |_, call| {
                let asks = call.api_call == ApiCall::DescribeCluster;
                to_come -= i32::from(asks);
                (asks && to_come == -1 && !is_over()).then_some(Fault::Error(ErrorKind::NotFound))
            });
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
