//! Auto Scaling's one read.

use aws_sdk_autoscaling::Client;
use aws_sdk_autoscaling::types::Filter;

use super::errors::{Classify, page};
use super::fields::{id, text};
use crate::sweep::cloud::api::{Page, Token};
use crate::sweep::model::{ApiCall, CloudResult, ScalingGroup, Values};

const PAGE: i32 = 100;

pub async fn groups(
    auto_scaling: &Client,
    tag_keys: Option<&Values>,
    token: Token,
) -> CloudResult<Page<ScalingGroup>> {
    let api_call = ApiCall::DescribeScalingGroups;
    let filter = |keys: &Values| {
        let filter = Filter::builder().name("tag-key");
        vec![filter.set_values(Some(keys.as_slice().to_vec())).build()]
    };
    let request = auto_scaling
        .describe_auto_scaling_groups()
        .set_filters(tag_keys.map(filter));
    let reply = request
        .max_records(PAGE)
        .set_next_token(token)
        .send()
        .await
        .classify(api_call)?;
    let groups = reply.auto_scaling_groups().iter().map(|group| {
        let subnets = group.vpc_zone_identifier().unwrap_or_default().split(',');
        Some(ScalingGroup {
            name: id(group.auto_scaling_group_name())?,
            subnet_ids: subnets
                .filter_map(|subnet| id(Some(subnet.trim())))
                .collect(),
            is_being_deleted: group.status() == Some("Delete in progress"),
            tags: group
                .tags()
                .iter()
                .map(|tag| (text(tag.key()), text(tag.value())))
                .collect(),
        })
    });
    page(api_call, groups, reply.next_token())
}
