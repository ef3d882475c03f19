//! Security groups and their rules.

use aws_sdk_ec2::Client;

use super::model;
use super::request::{PAGE, send};
use crate::aws::errors::{Classify, Listed, objects};
use crate::sweep::cloud::api::Token;
use crate::sweep::model::{Object, Query};

pub async fn groups(ec2: &Client, query: &Query, token: Token) -> Listed {
    let reply = send!(
        ec2.describe_security_groups(),
        query,
        "group-id",
        PAGE,
        token
    );
    let listed = reply.security_groups().iter().map(model::group);
    objects(query, listed, Object::Group, reply.next_token())
}

pub async fn rules(ec2: &Client, query: &Query, token: Token) -> Listed {
    let reply = send!(
        ec2.describe_security_group_rules(),
        query,
        "security-group-rule-id",
        PAGE,
        token
    );
    let rules = reply.security_group_rules().iter();
    let listed = rules.map(model::rule);
    objects(query, listed, Object::Rule, reply.next_token())
}
