//! What a command passes in to have its jobs chosen.

use anyhow::Result;
use futures::future::LocalBoxFuture;

use super::aws_flags::AwsFlags;
use super::flags::Flags;
use super::restrictions::MoreRestrictions;
use crate::state::{Plan, State};
use crate::sweep::cloud::client::Client;
use crate::sweep::config::variables::Environment;

/// Gives the client of a region, or of the default one.
pub type Connect = dyn Fn(&AwsFlags, Option<String>) -> LocalBoxFuture<'static, Result<Client>>;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub flags: &'a Flags,
    pub aws: &'a AwsFlags,
    pub environment: &'a Environment,
    pub connect: &'a Connect,
    pub more: &'a MoreRestrictions,
}

impl<'a> Request<'a> {
    pub fn bound_by(self, more: &'a MoreRestrictions) -> Self {
        Self { more, ..self }
    }
}

/// Where the clusters come from, besides the flags.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    /// For `sweep`: the clusters in state.
    State(&'a State),
    /// For `scan`: the same, and a `--vpc-id` alone stands for every name in that VPC.
    StateOrVpc(&'a State),
    /// For `explain`: the clusters of one VPC, whether or not state has them.
    Vpc {
        state: &'a State,
        id: &'a str,
        region: &'a str,
    },
    /// For `state prune`: every cluster that a Kubernetes entry in state could be in.
    Entries(&'a State),
    /// For `destroy`: the clusters whose teardown the plan is part of.
    Plan(&'a Plan),
}

impl<'a> Input<'a> {
    pub(super) fn state(self) -> &'a State {
        match self {
            Self::State(state)
            | Self::StateOrVpc(state)
            | Self::Vpc { state, .. }
            | Self::Entries(state) => state,
            Self::Plan(plan) => &plan.prior_state,
        }
    }

    pub(super) fn plan(self) -> Option<&'a Plan> {
        match self {
            Self::Plan(plan) => Some(plan),
            _ => None,
        }
    }
}
