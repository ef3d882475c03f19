//! IAM's reads.

use aws_sdk_iam::{Client, types as sdk};

use super::errors::{Classify, Listed, objects, required};
use super::fields::{id, timestamp};
use crate::sweep::cloud::api::Token;
use crate::sweep::model::{ApiCall, CloudResult, InstanceProfile, Object, Query, Tags};

const PAGE: i32 = 1000;

pub async fn profiles(iam: &Client, query: &Query, token: Token) -> Listed {
    let api_call = query.api_call;
    let reply = iam
        .list_instance_profiles()
        .max_items(PAGE)
        .set_marker(token)
        .send()
        .await
        .classify(api_call)?;
    let next = reply
        .is_truncated()
        .then(|| required(api_call, reply.marker()))
        .transpose()?;
    let profiles = reply.instance_profiles().iter().map(|it| plain(it, None));
    objects(query, profiles, Object::InstanceProfile, next)
}

pub async fn profile(iam: &Client, name: &str) -> CloudResult<InstanceProfile> {
    let api_call = ApiCall::GetInstanceProfile;
    let reply = iam
        .get_instance_profile()
        .instance_profile_name(name)
        .send()
        .await
        .classify(api_call)?;
    let profile = required(api_call, reply.instance_profile())?;
    let tags = profile
        .tags()
        .iter()
        .map(|tag| (tag.key().to_owned(), tag.value().to_owned()));
    required(api_call, plain(profile, Some(tags.collect())))
}

fn plain(profile: &sdk::InstanceProfile, tags: Option<Tags>) -> Option<InstanceProfile> {
    Some(InstanceProfile {
        name: id(Some(profile.instance_profile_name()))?,
        arn: id(Some(profile.arn()))?,
        path: profile.path().to_owned(),
        created: timestamp(Some(profile.create_date())),
        roles: profile
            .roles()
            .iter()
            .map(|role| role.role_name().to_owned())
            .collect(),
        tags,
    })
}
