//! The pause between two looks. Where only AWS's release of some interfaces is awaited, it asks for
//! those alone. Its answers end the pause, and are never evidence.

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
