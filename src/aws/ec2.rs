//! EC2's reads. They filter by id rather than name ids, so that one unknown id fails nothing.

use aws_sdk_ec2::Client;
use aws_sdk_ec2::types::{Filter as Ec2Filter, InstanceAttributeName};

use super::ec2_model as model;
use super::errors::{Classify, page, required};
use crate::sweep::cloud::api::{Page, Token};
use crate::sweep::model::{
    ApiCall, By, CloudResult, EndpointService, Filter, Group, Instance, Interface, Listing, Named,
    NetworkKind, NetworkPart, Object, Rule, Values, Volume,
};

const PAGE: i32 = 1000;
const TEMPLATES_PAGE: i32 = 200;
const VOLUMES_PAGE: i32 = 500;

fn filter(filter: &Filter, id_name: &str) -> Ec2Filter {
    let name = match filter.by {
        By::Vpc if id_name == "internet-gateway-id" => "attachment.vpc-id",
        By::Vpc => "vpc-id",
        By::Id => id_name,
        By::TagKey => "tag-key",
        By::Group => "group-id",
        By::ProfileArn => "iam-instance-profile.arn",
        By::KeyName => "key-name",
    };
    literal_filter(name, &filter.values)
}

fn literal_filter(name: &str, values: &Values) -> Ec2Filter {
    let escape = |value: &String| {
        value
            .replace('\\', r"\\")
            .replace('*', r"\*")
            .replace('?', r"\?")
    };
    Ec2Filter::builder()
        .name(name)
        .set_values(Some(values.as_slice().iter().map(escape).collect()))
        .build()
}

/// Unless it is asked for all, EC2 names only those that are enabled.
pub async fn regions(ec2: &Client) -> CloudResult<Page<String>> {
    let api_call = ApiCall::DescribeRegions;
    let reply = ec2.describe_regions().send().await.classify(api_call)?;
    let names = reply.regions().iter().map(|it| super::id(it.region_name()));
    page(api_call, names, None)
}

pub async fn vpc_ids(ec2: &Client, token: Token) -> CloudResult<Page<String>> {
    let api_call = ApiCall::DescribeVpcs;
    let request = ec2.describe_vpcs().max_results(PAGE).set_next_token(token);
    let reply = request.send().await.classify(api_call)?;
    let ids = reply.vpcs().iter().map(|it| super::id(it.vpc_id()));
    page(api_call, ids, reply.next_token())
}

pub async fn network(
    ec2: &Client,
    kind: NetworkKind,
    by: &Filter,
    token: Token,
) -> CloudResult<Page<NetworkPart>> {
    let api_call = kind.api_call();
    match kind {
        NetworkKind::Vpc => {
            let request = ec2.describe_vpcs().filters(filter(by, "vpc-id"));
            let reply = request
                .max_results(PAGE)
                .set_next_token(token)
                .send()
                .await
                .classify(api_call)?;
            let vpcs = reply
                .vpcs()
                .iter()
                .map(|it| model::network_part(kind, it.vpc_id(), it.vpc_id(), it.tags()));
            page(api_call, vpcs, reply.next_token())
        }
        NetworkKind::Subnet => {
            let request = ec2.describe_subnets().filters(filter(by, "subnet-id"));
            let reply = request
                .max_results(PAGE)
                .set_next_token(token)
                .send()
                .await
                .classify(api_call)?;
            let subnets = reply
                .subnets()
                .iter()
                .map(|it| model::network_part(kind, it.subnet_id(), it.vpc_id(), it.tags()));
            page(api_call, subnets, reply.next_token())
        }
        NetworkKind::Gateway => {
            let request = ec2
                .describe_internet_gateways()
                .filters(filter(by, "internet-gateway-id"));
            let reply = request
                .max_results(PAGE)
                .set_next_token(token)
                .send()
                .await
                .classify(api_call)?;
            let gateways = reply.internet_gateways().iter().map(|it| {
                let vpc_id = it
                    .attachments()
                    .first()
                    .and_then(|attachment| attachment.vpc_id());
                model::network_part(kind, it.internet_gateway_id(), vpc_id, it.tags())
            });
            page(api_call, gateways, reply.next_token())
        }
        NetworkKind::Endpoint => {
            let request = ec2
                .describe_vpc_endpoints()
                .filters(filter(by, "vpc-endpoint-id"));
            let reply = request
                .max_results(PAGE)
                .set_next_token(token)
                .send()
                .await
                .classify(api_call)?;
            let is_going = |state: &str| state.to_ascii_lowercase().starts_with("delet");
            let endpoints = reply
                .vpc_endpoints()
                .iter()
                .filter(|it| !it.state().is_some_and(|state| is_going(state.as_str())));
            let endpoints = endpoints.map(|it| {
                Some(NetworkPart {
                    service: super::id(it.service_name()),
                    ..model::network_part(kind, it.vpc_endpoint_id(), it.vpc_id(), it.tags())?
                })
            });
            page(api_call, endpoints, reply.next_token())
        }
    }
}

pub async fn interfaces(
    ec2: &Client,
    by: &Filter,
    token: Token,
    with_hidden: Option<bool>,
) -> CloudResult<Page<Interface>> {
    let api_call = ApiCall::DescribeInterfaces;
    let request = ec2
        .describe_network_interfaces()
        .filters(filter(by, "network-interface-id"))
        .set_include_managed_resources(with_hidden);
    let reply = request
        .max_results(PAGE)
        .set_next_token(token)
        .send()
        .await
        .classify(api_call)?;
    page(
        api_call,
        reply.network_interfaces().iter().map(model::interface),
        reply.next_token(),
    )
}

pub async fn instances(
    ec2: &Client,
    by: &Filter,
    token: Token,
    with_hidden: Option<bool>,
) -> CloudResult<Page<Instance>> {
    let api_call = ApiCall::DescribeInstances;
    let request = ec2
        .describe_instances()
        .filters(filter(by, "instance-id"))
        .set_include_managed_resources(with_hidden);
    let reply = request
        .max_results(PAGE)
        .set_next_token(token)
        .send()
        .await
        .classify(api_call)?;
    let instances = reply.reservations().iter().flat_map(|reservation| {
        reservation
            .instances()
            .iter()
            .map(|instance| model::instance(instance, reservation.owner_id()))
    });
    page(api_call, instances, reply.next_token())
}

pub async fn instance_is_protected(ec2: &Client, id: &str) -> CloudResult<bool> {
    let api_call = ApiCall::DescribeInstanceAttribute;
    let request = ec2
        .describe_instance_attribute()
        .instance_id(id)
        .attribute(InstanceAttributeName::DisableApiTermination);
    let reply = request.send().await.classify(api_call)?;
    required(
        api_call,
        reply
            .disable_api_termination()
            .and_then(|attribute| attribute.value()),
    )
}

pub async fn groups(ec2: &Client, by: &Filter, token: Token) -> CloudResult<Page<Group>> {
    let (api_call, request) = (
        ApiCall::DescribeGroups,
        ec2.describe_security_groups()
            .filters(filter(by, "group-id")),
    );
    let reply = request
        .max_results(PAGE)
        .set_next_token(token)
        .send()
        .await
        .classify(api_call)?;
    page(
        api_call,
        reply.security_groups().iter().map(model::group),
        reply.next_token(),
    )
}

pub async fn rules(ec2: &Client, groups: &Values, token: Token) -> CloudResult<Page<Rule>> {
    let api_call = ApiCall::DescribeRules;
    let request = ec2
        .describe_security_group_rules()
        .filters(literal_filter("group-id", groups));
    let reply = request
        .max_results(PAGE)
        .set_next_token(token)
        .send()
        .await
        .classify(api_call)?;
    let naming_a_group = reply
        .security_group_rules()
        .iter()
        .filter(|rule| model::referenced_group(rule).is_some());
    page(
        api_call,
        naming_a_group.map(model::rule),
        reply.next_token(),
    )
}

pub async fn endpoint_services(ec2: &Client, token: Token) -> CloudResult<Page<EndpointService>> {
    let (api_call, request) = (
        ApiCall::DescribeEndpointServices,
        ec2.describe_vpc_endpoint_service_configurations(),
    );
    let reply = request
        .max_results(PAGE)
        .set_next_token(token)
        .send()
        .await
        .classify(api_call)?;
    let is_deleted = |state: &str| state.eq_ignore_ascii_case("deleted");
    let services = reply.service_configurations().iter();
    let services = services.filter(|service| {
        !service
            .service_state()
            .is_some_and(|state| is_deleted(state.as_str()))
    });
    page(
        api_call,
        services.map(model::endpoint_service),
        reply.next_token(),
    )
}

pub async fn objects(
    ec2: &Client,
    listing: Listing,
    by: &Filter,
    token: Token,
    with_hidden: Option<bool>,
) -> CloudResult<Page<Object>> {
    Ok(match listing {
        Listing::LaunchTemplates => launch_templates(ec2, by, token, with_hidden)
            .await?
            .map(|it| Object::LaunchTemplate(it.into())),
        Listing::Volumes => volumes(ec2, by, token, with_hidden)
            .await?
            .map(|it| Object::Volume(it.into())),
        Listing::KeyPairs => key_pairs(ec2, by)
            .await?
            .map(|it| Object::KeyPair(it.into())),
    })
}

async fn launch_templates(
    ec2: &Client,
    by: &Filter,
    token: Token,
    with_hidden: Option<bool>,
) -> CloudResult<Page<Named>> {
    let api_call = ApiCall::DescribeLaunchTemplates;
    let request = ec2
        .describe_launch_templates()
        .filters(filter(by, "launch-template-id"))
        .set_include_managed_resources(with_hidden);
    let reply = request
        .max_results(TEMPLATES_PAGE)
        .set_next_token(token)
        .send()
        .await
        .classify(api_call)?;
    page(
        api_call,
        reply.launch_templates().iter().map(|it| {
            model::named(
                it.launch_template_id(),
                it.launch_template_name(),
                it.tags(),
            )
        }),
        reply.next_token(),
    )
}

async fn volumes(
    ec2: &Client,
    by: &Filter,
    token: Token,
    with_hidden: Option<bool>,
) -> CloudResult<Page<Volume>> {
    let api_call = ApiCall::DescribeVolumes;
    let request = ec2
        .describe_volumes()
        .filters(filter(by, "volume-id"))
        .set_include_managed_resources(with_hidden);
    let reply = request
        .max_results(VOLUMES_PAGE)
        .set_next_token(token)
        .send()
        .await
        .classify(api_call)?;
    let is_going = |state: &str| matches!(state, "deleting" | "deleted");
    let volumes = reply
        .volumes()
        .iter()
        .filter(|volume| !volume.state().is_some_and(|state| is_going(state.as_str())));
    page(api_call, volumes.map(model::volume), reply.next_token())
}

async fn key_pairs(ec2: &Client, by: &Filter) -> CloudResult<Page<Named>> {
    let api_call = ApiCall::DescribeKeyPairs;
    let reply = ec2
        .describe_key_pairs()
        .filters(filter(by, "key-pair-id"))
        .send()
        .await
        .classify(api_call)?;
    let pairs = reply.key_pairs().iter();
    page(
        api_call,
        pairs.map(|it| model::named(it.key_pair_id(), it.key_name(), it.tags())),
        None,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_in_a_filter_are_plain_characters() {
        let values = Values::batches([r"run*\?"], 1).remove(0);
        assert_eq!(literal_filter("tag-key", &values).values(), [r"run\*\\\?"]);
    }
}
