//! What holds a VPC besides its groups.

use crate::sweep::cloud::client::Client;
use crate::sweep::model::{By, CloudResult, ErrorKind, Network, NetworkKind};

pub async fn list(client: &Client, vpc_id: &str) -> CloudResult<Network> {
    let vpc = [vpc_id];
    let (subnets, gateways, endpoints) = futures::join!(
        client.network(NetworkKind::Subnet, By::Vpc, &vpc),
        client.network(NetworkKind::Gateway, By::Vpc, &vpc),
        client.network(NetworkKind::Endpoint, By::Vpc, &vpc),
    );
    let (endpoints, denied) = match endpoints {
        Err(error) if error.kind == ErrorKind::Denied => (Vec::new(), Some(error)),
        listed => (listed?, None),
    };
    let mut parts = [subnets?, gateways?, endpoints].concat();
    parts.retain(|part| part.vpc_id.as_deref() == Some(vpc_id));
    parts.sort_by(|a, b| (a.kind, &a.id).cmp(&(b.kind, &b.id)));
    Ok(Network { parts, denied })
}
