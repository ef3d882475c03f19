//! What links a VPC to other networks: gateways, peering connections and shared security groups.

use aws_sdk_ec2::Client;

use super::model;
use super::request::{PAGE, filters, send};
use crate::aws::errors::{Classify, Listed, objects};
use crate::aws::fields::text;
use crate::sweep::cloud::api::{Page, Token};
use crate::sweep::model::{Condition, NetworkObject, Object, Query};

const EGRESS_ONLY_PAGE: i32 = 255;

pub async fn internet_gateways(ec2: &Client, query: &Query, token: Token) -> Listed {
    let request = ec2.describe_internet_gateways();
    let reply = send!(request, query, "internet-gateway-id", PAGE, token);
    let listed = reply.internet_gateways().iter().map(|it| {
        let vpc_id = it.attachments().first().and_then(|it| it.vpc_id());
        model::network(query.kind, it.internet_gateway_id(), vpc_id, it.tags())
    });
    objects(query, listed, Object::Network, reply.next_token())
}

pub async fn egress_only_gateways(ec2: &Client, query: &Query, token: Token) -> Listed {
    let request = ec2.describe_egress_only_internet_gateways();
    let reply = send!(request, query, "", EGRESS_ONLY_PAGE, token);
    let listed = reply.egress_only_internet_gateways().iter().map(|it| {
        let vpc_id = it.attachments().first().and_then(|it| it.vpc_id());
        model::network(
            query.kind,
            it.egress_only_internet_gateway_id(),
            vpc_id,
            it.tags(),
        )
    });
    objects(query, listed, Object::Network, reply.next_token())
}

pub async fn carrier_gateways(ec2: &Client, query: &Query, token: Token) -> Listed {
    let request = ec2.describe_carrier_gateways();
    let reply = send!(request, query, "carrier-gateway-id", PAGE, token);
    let gateways = reply.carrier_gateways().iter();
    let listed = gateways
        .filter(|it| !is_going(it.state()))
        .map(|it| model::network(query.kind, it.carrier_gateway_id(), it.vpc_id(), it.tags()));
    objects(query, listed, Object::Network, reply.next_token())
}

/// This listing has no pages. A gateway still lists the VPCs that it was detached from.
pub async fn vpn_gateways(ec2: &Client, query: &Query) -> Listed {
    let request = ec2
        .describe_vpn_gateways()
        .set_filters(filters(query, "vpn-gateway-id"));
    let reply = request.send().await.classify(query.api_call)?;
    let listed = reply.vpn_gateways().iter().map(|gateway| {
        let mut attachments = gateway.vpc_attachments().iter();
        let attached = attachments.find(|it| !is_going(it.state()));
        let vpc_id = attached.and_then(|it| it.vpc_id());
        model::network(query.kind, gateway.vpn_gateway_id(), vpc_id, gateway.tags())
    });
    objects(query, listed, Object::Network, None)
}

pub async fn peering_connections(ec2: &Client, query: &Query, token: Token) -> Listed {
    let request = ec2.describe_vpc_peering_connections();
    let reply = send!(request, query, "vpc-peering-connection-id", PAGE, token);
    let mut listed = Vec::new();
    for peering in reply.vpc_peering_connections() {
        let status = peering.status().and_then(|it| it.code());
        if is_going(status) {
            continue;
        }
        let (requester, accepter) = (peering.requester_vpc_info(), peering.accepter_vpc_info());
        let is_from_other_account =
            requester.map(|it| it.owner_id()) != accepter.map(|it| it.owner_id());
        let awaits_accepter = text(status) == "pending-acceptance" && is_from_other_account;
        let of_accepter = if awaits_accepter {
            Condition::AwaitsAcceptance
        } else {
            Condition::Usual
        };
        for (side, condition) in [(requester, Condition::Usual), (accepter, of_accepter)] {
            let (id, vpc_id) = (
                peering.vpc_peering_connection_id(),
                side.and_then(|it| it.vpc_id()),
            );
            let object = model::network(query.kind, id, vpc_id, peering.tags());
            listed.push(object.map(|it| NetworkObject { condition, ..it }));
        }
    }
    objects(
        query,
        listed.into_iter(),
        Object::Network,
        reply.next_token(),
    )
}

pub async fn group_associations(ec2: &Client, query: &Query, token: Token) -> Listed {
    let request = ec2.describe_security_group_vpc_associations();
    let reply = send!(request, query, "group-id", PAGE, token);
    let associations = reply.security_group_vpc_associations().iter();
    let listed = associations.filter(|it| !is_going(it.state())).map(|it| {
        let id = format!("{},{}", it.group_id()?, it.vpc_id()?);
        model::network(query.kind, Some(&id), it.vpc_id(), &[])
    });
    objects(query, listed, Object::Network, reply.next_token())
}

/// A region has no objects of a kind that it does not offer.
pub fn none_unless_offered(listed: Listed) -> Listed {
    let codes = ["UnsupportedOperation", "InvalidAction"];
    match listed {
        Err(error) if codes.iter().any(|code| error.message.starts_with(code)) => Ok(Page {
            items: Vec::new(),
            next: None,
        }),
        listed => listed,
    }
}

/// EC2 still lists objects in these states for a while, though they block nothing.
fn is_going(state: Option<impl AsRef<str>>) -> bool {
    matches!(
        text(state).as_str(),
        "deleting"
            | "deleted"
            | "detaching"
            | "detached"
            | "disassociating"
            | "disassociated"
            | "association-failed"
            | "expired"
            | "failed"
            | "rejected"
    )
}
