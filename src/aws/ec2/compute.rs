//! Instances, and what they are launched from and with.

use aws_sdk_ec2::Client;
use aws_sdk_ec2::types::InstanceAttributeName;

use super::model;
use super::request::{PAGE, send};
use crate::aws::errors::{Classify, Listed, objects, page, required};
use crate::aws::fields::{id, text};
use crate::sweep::cloud::api::{Page, Token};
use crate::sweep::model::{ApiCall, CloudResult, Object, Protection, Query};

const TEMPLATES_PAGE: i32 = 200;
const VOLUMES_PAGE: i32 = 500;

/// The account's enabled regions, which is what EC2 lists by default.
pub async fn regions(ec2: &Client) -> CloudResult<Page<String>> {
    let api_call = ApiCall::DescribeRegions;
    let reply = ec2.describe_regions().send().await.classify(api_call)?;
    let names = reply.regions().iter().map(|it| id(it.region_name()));
    page(api_call, names, None)
}

pub async fn instances(ec2: &Client, query: &Query, token: Token, managed: Option<bool>) -> Listed {
    let request = ec2
        .describe_instances()
        .set_include_managed_resources(managed);
    let reply = send!(request, query, "instance-id", PAGE, token);
    let listed = reply.reservations().iter().flat_map(|reservation| {
        let instances = reservation.instances().iter();
        instances.map(|it| model::instance(it, reservation.owner_id()))
    });
    objects(query, listed, Object::Instance, reply.next_token())
}

pub async fn instance_is_protected(ec2: &Client, id: &str, by: Protection) -> CloudResult<bool> {
    let api_call = ApiCall::DescribeInstanceAttribute;
    let attribute = match by {
        Protection::Stop => InstanceAttributeName::DisableApiStop,
        Protection::Termination | Protection::Deletion => {
            InstanceAttributeName::DisableApiTermination
        }
    };
    let request = ec2
        .describe_instance_attribute()
        .instance_id(id)
        .attribute(attribute);
    let reply = request.send().await.classify(api_call)?;
    let is_on = match by {
        // If the reply lacks this attribute, EC2 still refuses to terminate a protected instance.
        Protection::Stop => reply
            .disable_api_stop()
            .map_or(Some(false), |it| it.value()),
        Protection::Termination | Protection::Deletion => {
            reply.disable_api_termination().and_then(|it| it.value())
        }
    };
    required(api_call, is_on)
}

pub async fn launch_templates(
    ec2: &Client,
    query: &Query,
    token: Token,
    managed: Option<bool>,
) -> Listed {
    let request = ec2
        .describe_launch_templates()
        .set_include_managed_resources(managed);
    let reply = send!(request, query, "launch-template-id", TEMPLATES_PAGE, token);
    let listed = reply.launch_templates().iter().map(|it| {
        model::named(
            query.kind,
            it.launch_template_id(),
            it.launch_template_name(),
            it.tags(),
        )
    });
    objects(query, listed, Object::Named, reply.next_token())
}

pub async fn volumes(ec2: &Client, query: &Query, token: Token, managed: Option<bool>) -> Listed {
    let request = ec2
        .describe_volumes()
        .set_include_managed_resources(managed);
    let reply = send!(request, query, "volume-id", VOLUMES_PAGE, token);
    let volumes = reply.volumes().iter();
    let staying = volumes.filter(|it| !matches!(text(it.state()).as_str(), "deleting" | "deleted"));
    let listed = staying.map(model::volume);
    objects(query, listed, Object::Volume, reply.next_token())
}

/// This listing has no pages.
pub async fn key_pairs(ec2: &Client, query: &Query) -> Listed {
    let request = ec2
        .describe_key_pairs()
        .set_filters(super::request::filters(query, "key-pair-id"));
    let reply = request.send().await.classify(query.api_call)?;
    let pairs = reply.key_pairs().iter();
    let listed =
        pairs.map(|it| model::named(query.kind, it.key_pair_id(), it.key_name(), it.tags()));
    objects(query, listed, Object::Named, None)
}
