//! The VPC, the parts of its network, and interfaces.

use aws_sdk_ec2::Client;

use super::model;
use super::request::{PAGE, filters, send};
use crate::aws::errors::{Classify, Listed, objects, page};
use crate::aws::fields::{id, text, timestamp};
use crate::sweep::cloud::api::{Page, Token};
use crate::sweep::model::{
    ApiCall, CloudResult, Condition, EndpointService, NetworkObject, Object, Query,
};

const ROUTE_TABLES_PAGE: i32 = 100;

pub async fn interfaces(
    ec2: &Client,
    query: &Query,
    token: Token,
    managed: Option<bool>,
) -> Listed {
    let request = ec2
        .describe_network_interfaces()
        .set_include_managed_resources(managed);
    let reply = send!(request, query, "network-interface-id", PAGE, token);
    let listed = reply.network_interfaces().iter().map(model::interface);
    objects(query, listed, Object::Interface, reply.next_token())
}

pub async fn vpcs(ec2: &Client, query: &Query, token: Token) -> Listed {
    let reply = send!(ec2.describe_vpcs(), query, "vpc-id", PAGE, token);
    let listed = reply.vpcs().iter().map(|it| {
        Some(NetworkObject {
            condition: default_if(it.is_default() == Some(true)),
            owner_id: id(it.owner_id()),
            ..model::network(query.kind, it.vpc_id(), it.vpc_id(), it.tags())?
        })
    });
    objects(query, listed, Object::Network, reply.next_token())
}

pub async fn subnets(ec2: &Client, query: &Query, token: Token) -> Listed {
    let reply = send!(ec2.describe_subnets(), query, "subnet-id", PAGE, token);
    let listed = reply.subnets().iter().map(|it| {
        Some(NetworkObject {
            owner_id: id(it.owner_id()),
            ..model::network(query.kind, it.subnet_id(), it.vpc_id(), it.tags())?
        })
    });
    objects(query, listed, Object::Network, reply.next_token())
}

pub async fn route_tables(ec2: &Client, query: &Query, token: Token) -> Listed {
    let request = ec2.describe_route_tables();
    let reply = send!(request, query, "route-table-id", ROUTE_TABLES_PAGE, token);
    let tables = reply.route_tables().iter();
    let listed = tables.map(|it| {
        let is_main = it.associations().iter().any(|it| it.main() == Some(true));
        let subnets = it.associations().iter().filter_map(|it| id(it.subnet_id()));
        Some(NetworkObject {
            condition: default_if(is_main),
            linked: subnets.collect(),
            ..model::network(query.kind, it.route_table_id(), it.vpc_id(), it.tags())?
        })
    });
    objects(query, listed, Object::Network, reply.next_token())
}

pub async fn acls(ec2: &Client, query: &Query, token: Token) -> Listed {
    let reply = send!(
        ec2.describe_network_acls(),
        query,
        "network-acl-id",
        PAGE,
        token
    );
    let listed = reply.network_acls().iter().map(|it| {
        let subnets = it.associations().iter().filter_map(|it| id(it.subnet_id()));
        Some(NetworkObject {
            condition: default_if(it.is_default() == Some(true)),
            linked: subnets.collect(),
            ..model::network(query.kind, it.network_acl_id(), it.vpc_id(), it.tags())?
        })
    });
    objects(query, listed, Object::Network, reply.next_token())
}

pub async fn endpoints(ec2: &Client, query: &Query, token: Token) -> Listed {
    let reply = send!(
        ec2.describe_vpc_endpoints(),
        query,
        "vpc-endpoint-id",
        PAGE,
        token
    );
    let endpoints = reply.vpc_endpoints().iter();
    let staying =
        endpoints.filter(|it| !text(it.state()).to_ascii_lowercase().starts_with("delet"));
    let listed = staying.map(|it| {
        let endpoint = model::network(query.kind, it.vpc_endpoint_id(), it.vpc_id(), it.tags())?;
        let is_plain = matches!(
            text(it.vpc_endpoint_type()).as_str(),
            "Gateway" | "Interface"
        );
        Some(NetworkObject {
            name: id(it.service_name()),
            condition: if is_plain && it.requester_managed() != Some(true) {
                Condition::Usual
            } else {
                Condition::ServiceManaged
            },
            created: timestamp(it.creation_timestamp()),
            ..endpoint
        })
    });
    objects(query, listed, Object::Network, reply.next_token())
}

/// This call's parameter is `Filter`, and not `Filters`.
pub async fn nat_gateways(ec2: &Client, query: &Query, token: Token) -> Listed {
    let request = ec2
        .describe_nat_gateways()
        .set_filter(filters(query, "nat-gateway-id"));
    let reply = request
        .max_results(PAGE)
        .set_next_token(token)
        .send()
        .await
        .classify(query.api_call)?;
    let gateways = reply.nat_gateways().iter();
    let listed = gateways
        .filter(|it| !matches!(text(it.state()).as_str(), "deleted" | "failed"))
        .map(|it| {
            let addresses = it.nat_gateway_addresses().iter();
            Some(NetworkObject {
                linked: addresses.filter_map(|it| id(it.allocation_id())).collect(),
                condition: if text(it.state()) == "deleting" {
                    Condition::Deleting
                } else {
                    Condition::Usual
                },
                created: timestamp(it.create_time()),
                ..model::network(query.kind, it.nat_gateway_id(), it.vpc_id(), it.tags())?
            })
        });
    objects(query, listed, Object::Network, reply.next_token())
}

/// This listing has no pages.
pub async fn addresses(ec2: &Client, query: &Query) -> Listed {
    let request = ec2
        .describe_addresses()
        .set_filters(filters(query, "allocation-id"));
    let reply = request.send().await.classify(query.api_call)?;
    let listed = reply.addresses().iter().map(|it| {
        let user = id(it.network_interface_id()).or(id(it.association_id()));
        Some(NetworkObject {
            name: id(it.public_ip()),
            linked: user.into_iter().collect(),
            ..model::network(query.kind, it.allocation_id(), None, it.tags())?
        })
    });
    objects(query, listed, Object::Network, None)
}

pub async fn endpoint_services(ec2: &Client, token: Token) -> CloudResult<Page<EndpointService>> {
    let api_call = ApiCall::DescribeEndpointServices;
    let request = ec2.describe_vpc_endpoint_service_configurations();
    let reply = request
        .max_results(PAGE)
        .set_next_token(token)
        .send()
        .await
        .classify(api_call)?;
    let services = reply.service_configurations().iter();
    let services = services.filter(|it| !text(it.service_state()).eq_ignore_ascii_case("deleted"));
    page(
        api_call,
        services.map(model::endpoint_service),
        reply.next_token(),
    )
}

fn default_if(is_default: bool) -> Condition {
    if is_default {
        Condition::Default
    } else {
        Condition::Usual
    }
}
