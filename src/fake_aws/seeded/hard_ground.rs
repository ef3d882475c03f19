//! Random teardowns on an AWS that is slow, crowded and partly failing, and stays so. They check:
//!
//! 8. While AWS keeps answering, a run ends within [`MOST_TIMES_FLOOR`] times its floor.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::fake_aws::{Aws, Delay, Fault, Limits, Load};
use crate::sweep::model::ErrorKind;
use crate::sweep::run::endings::Patience;
use crate::sweep::run::outcome::Ending;

const MOST_TIMES_FLOOR: f64 = 6.0;
/// Calls that must follow one another: list, read tags, inspect, delete a balancer, list, revoke,
/// delete a group, and confirm.
const CALLS_IN_TURN: f64 = 8.0;

/// Panics at a violation. Returns the world as it ended, and the run's ending.
pub async fn play(mut aws: Aws) -> (Aws, Vec<String>) {
    let load = Load {
        interfaces: aws.pick(&[0, 5, 40, 150]),
        classic: aws.rng.usize(..8),
        ingresses: aws.pick(&[0, 2, 6, 22]),
        target_groups: aws.pick(&[1, 1, 4, 12]),
        foreign_interfaces: aws.pick(&[0, 0, 30, 600]),
    };
    let latency = aws.pick(&[0.1, 0.5, 3.0]);
    aws.delays.latency = Delay(latency / 2.0, latency);
    aws.delays.per_interface = aws.pick(&[0.0, 8.0, 50.0]) / (load.foreign_interfaces + 200) as f64;
    aws.elb_spare = aws.pick(&[None, None, Some(6.0), Some(3.0)]);
    let (failing, mut rng) = (aws.pick(&[0.0, 0.03, 0.1, 0.2]), aws.rng.fork());
    aws.inject(move |_, call| {
        let kind = if rng.bool() {
            ErrorKind::Transient
        } else {
            ErrorKind::Throttled
        };
        (call.write.is_none() && rng.f64() < failing).then_some(Fault::Error(kind))
    });
    let demo = aws.gone_cluster("demo");
    let others = BTreeSet::from_iter(load.leave_behind(&mut aws, &demo));

    // One listing shows what is there, and another that it is gone.
    let listings = aws.delays.per_interface
        * (aws.interfaces.values().count() + load.foreign_interfaces) as f64;
    let floor = (load.floor(&aws) + listings + CALLS_IN_TURN * latency) / (1.0 - failing);
    let limits = Limits {
        timeout: Duration::from_secs_f64(floor * MOST_TIMES_FLOOR),
        ..Limits::default()
    };
    let ending = aws
        .sweep_with(demo.job(), limits, Patience::None)
        .await
        .ending;
    let ground = format!(
        "{load:?}, {:?}, {:?} to spare, {failing} failing",
        aws.delays, aws.elb_spare
    );

    assert_eq!(
        ending,
        Ending::Clear,
        "invariant 8: the floor is {floor:.0} s for {ground}"
    );
    assert_eq!(aws.ids(), others, "invariants 1 and 3: {ground}");
    (aws, vec!["OnHardGround".to_owned()])
}
