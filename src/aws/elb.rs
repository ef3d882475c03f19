//! The reads of both load balancing APIs.

use aws_sdk_elasticloadbalancing::Client as Classic;
use aws_sdk_elasticloadbalancingv2::Client;
use aws_sdk_elasticloadbalancingv2::types::{
    LoadBalancerTypeEnum, TargetHealthStateEnum, TargetTypeEnum,
};

use super::errors::{Classify, Listed, objects, required};
use super::fields::{id, text, timestamp};
use crate::sweep::cloud::api::Token;
use crate::sweep::model::{
    ApiCall, Balancer, BalancerType, CloudResult, Object, Query, Tags, Target, TargetGroup, Values,
};

const PAGE: i32 = 400;

pub async fn classic_balancers(elb: &Classic, query: &Query, token: Token) -> Listed {
    let (api_call, names) = (query.api_call, query.filter.as_ref().map(|it| &it.values));
    let request = elb
        .describe_load_balancers()
        .set_load_balancer_names(names.map(|names| names.as_slice().to_vec()));
    // No page size is sent, since the default is the largest.
    let reply = request.set_marker(token).send().await.classify(api_call)?;
    let balancers = reply.load_balancer_descriptions().iter().map(|balancer| {
        let name = id(balancer.load_balancer_name())?;
        Some(Balancer {
            id: name.clone(),
            name,
            dns_name: text(balancer.dns_name()),
            balancer_type: BalancerType::Classic,
            vpc_id: text(balancer.vpc_id()),
            created: timestamp(balancer.created_time()),
            groups: balancer.security_groups().iter().cloned().collect(),
            instances: balancer
                .instances()
                .iter()
                .filter_map(|instance| id(instance.instance_id()))
                .collect(),
            tags: None,
        })
    });
    objects(query, balancers, Object::Balancer, reply.next_marker())
}

pub async fn classic_tags(elb: &Classic, names: &Values) -> CloudResult<Vec<(String, Tags)>> {
    let (api_call, request) = (ApiCall::DescribeClassicTags, elb.describe_tags());
    let reply = request
        .set_load_balancer_names(Some(names.as_slice().to_vec()))
        .send()
        .await
        .classify(api_call)?;
    let tagged = reply.tag_descriptions().iter().map(|described| {
        let tags = described
            .tags()
            .iter()
            .map(|tag| (tag.key().to_owned(), text(tag.value())));
        Some((id(described.load_balancer_name())?, tags.collect()))
    });
    required(api_call, tagged.collect())
}

pub async fn balancers(elb: &Client, query: &Query, token: Token) -> Listed {
    let api_call = query.api_call;
    let reply = elb
        .describe_load_balancers()
        .page_size(PAGE)
        .set_marker(token)
        .send()
        .await
        .classify(api_call)?;
    let balancers = reply.load_balancers().iter().map(|balancer| {
        Some(Balancer {
            id: id(balancer.load_balancer_arn())?,
            name: text(balancer.load_balancer_name()),
            dns_name: text(balancer.dns_name()),
            balancer_type: match balancer.r#type() {
                Some(LoadBalancerTypeEnum::Application) => BalancerType::Application,
                Some(LoadBalancerTypeEnum::Network) => BalancerType::Network,
                _ => BalancerType::Other,
            },
            vpc_id: text(balancer.vpc_id()),
            created: timestamp(balancer.created_time()),
            groups: balancer.security_groups().iter().cloned().collect(),
            ..Balancer::default()
        })
    });
    objects(query, balancers, Object::Balancer, reply.next_marker())
}

pub async fn target_groups(elb: &Client, query: &Query, token: Token) -> Listed {
    let api_call = query.api_call;
    let balancer_arn = query
        .filter
        .as_ref()
        .and_then(|it| it.values.as_slice().first());
    let reply = elb
        .describe_target_groups()
        .set_load_balancer_arn(balancer_arn.cloned())
        // The default page is the largest, and a page size may be refused beside a selector.
        .set_page_size(balancer_arn.is_none().then_some(PAGE))
        .set_marker(token)
        .send()
        .await
        .classify(api_call)?;
    let groups = reply.target_groups().iter().map(|group| {
        Some(TargetGroup {
            arn: id(group.target_group_arn())?,
            name: text(group.target_group_name()),
            vpc_id: id(group.vpc_id()),
            balancer_arns: group.load_balancer_arns().iter().cloned().collect(),
            targets_balancers: group.target_type() == Some(&TargetTypeEnum::Alb),
            tags: None,
        })
    });
    objects(query, groups, Object::TargetGroup, reply.next_marker())
}

pub async fn tags(elb: &Client, arns: &Values) -> CloudResult<Vec<(String, Tags)>> {
    let (api_call, request) = (ApiCall::DescribeBalancerTags, elb.describe_tags());
    let reply = request
        .set_resource_arns(Some(arns.as_slice().to_vec()))
        .send()
        .await
        .classify(api_call)?;
    let tagged = reply.tag_descriptions().iter().map(|described| {
        let tags = described
            .tags()
            .iter()
            .map(|tag| (text(tag.key()), text(tag.value())));
        Some((id(described.resource_arn())?, tags.collect()))
    });
    required(api_call, tagged.collect())
}

pub async fn is_protected(elb: &Client, arn: &str) -> CloudResult<bool> {
    let request = elb
        .describe_load_balancer_attributes()
        .load_balancer_arn(arn);
    let reply = request
        .send()
        .await
        .classify(ApiCall::DescribeBalancerAttributes)?;
    let mut attributes = reply.attributes().iter();
    Ok(attributes.any(|attribute| {
        attribute.key() == Some("deletion_protection.enabled") && attribute.value() == Some("true")
    }))
}

pub async fn targets(elb: &Client, arn: &str) -> CloudResult<Vec<Target>> {
    let api_call = ApiCall::DescribeTargetHealth;
    let reply = elb
        .describe_target_health()
        .target_group_arn(arn)
        .send()
        .await
        .classify(api_call)?;
    let targets = reply.target_health_descriptions().iter().map(|described| {
        let state = described.target_health().and_then(|health| health.state());
        Some(Target {
            id: id(described.target()?.id())?,
            healthy: matches!(
                state,
                Some(TargetHealthStateEnum::Healthy | TargetHealthStateEnum::Initial)
            ),
        })
    });
    required(api_call, targets.collect())
}
