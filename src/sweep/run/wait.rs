//! Waits between two looks. If the run only awaits AWS's release of some ENIs, it polls those alone. A poll can end the
//! wait, but is never evidence for a removal.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout_at};

use crate::sweep::cloud::client::Client;
use crate::sweep::decide::decision::Decision;
use crate::sweep::model::{By, Evidence, Finding, Interface, Reason, Values};

/// The interfaces of deleted balancers, NAT gateways and endpoints, if nothing can be done until one of them goes.
pub fn awaited<'a>(decision: &Decision, pending: &[&'a Finding]) -> Vec<&'a Interface> {
    if decision.ready().next().is_some() {
        return Vec::new();
    }
    let interfaces = pending
        .iter()
        .filter(|it| {
            it.reason == Reason::GoesWithBalancer
                || it.evidence.contains(&Evidence::PartOfDeadNetwork)
        })
        .filter_map(|it| it.object.try_as_interface_ref());
    interfaces
        .filter(|it| !it.is_detached())
        .map(AsRef::as_ref)
        .take(Values::PER_FILTER)
        .collect()
}

/// Returns at `until`, or when one of `awaited` has been released.
pub async fn for_release(
    client: &Client,
    awaited: &[&Interface],
    between_polls: Duration,
    until: Instant,
) {
    let ids = Vec::from_iter(awaited.iter().map(|it| it.id.as_str()));
    let polls = async {
        loop {
            sleep(between_polls).await;
            let listed = client.interfaces(By::Id, &ids).await.unwrap_or_default();
            if listed.iter().filter(|it| !it.is_detached()).count() < ids.len() {
                return;
            }
        }
    };
    drop(timeout_at(until, polls).await);
}
