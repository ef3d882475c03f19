//! The VPC and the parts of its network.

use futures::future::try_join_all;
use itertools::Itertools;

use crate::sweep::cloud::client::Client;
use crate::sweep::model::{By, CloudError, CloudResult, ErrorKind, Kind, Need, Object};

/// With the optional listings that were denied.
pub async fn list(client: &Client, vpc_id: &str) -> CloudResult<(Vec<Object>, Vec<CloudError>)> {
    let listings =
        Kind::network().map(
            async |kind| match client.list(kind, By::Vpc, &[vpc_id]).await {
                Err(error)
                    if error.kind == ErrorKind::Denied
                        && error.api_call.need() == Need::Optional =>
                {
                    Ok(Err(error))
                }
                listed => listed.map(Ok),
            },
        );
    let listings = try_join_all(Vec::from_iter(listings)).await?;
    let (listed, denied): (Vec<_>, Vec<_>) = listings.into_iter().partition_result();
    let mut objects = listed.concat();
    objects.retain(|it| it.vpc_id() == Some(vpc_id));
    // Nothing holds a VPC that is gone, so then a denied listing hides nothing.
    let denied = if objects.is_empty() {
        Vec::new()
    } else {
        denied
    };
    Ok((objects, denied))
}
