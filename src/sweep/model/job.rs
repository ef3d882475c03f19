//! All that the engine is told about one cluster.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::dead_network::DeadNetwork;
use super::kind::Kind;
use super::managed::Managed;
use super::restrictions::Restrictions;
use super::scope::Scope;

/// It has no default, so that whoever builds one must say where its restrictions come from.
#[derive(Clone, Debug)]
pub struct Job {
    pub scope: Scope,
    pub restrictions: Restrictions,
    pub managed: Arc<Managed>,
    pub options: Options,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    pub also_remove: BTreeSet<Kind>,
    pub teardown_wait: Duration,
    pub timeout: Duration,
    pub on_failure: OnFailure,
    pub report_path: Option<PathBuf>,
    /// Remove nothing unless the cluster is dead, not even the ENIs of a live cluster's terminated nodes.
    pub needs_dead_cluster: bool,
    /// Subnets, gateways and the like are listed even though Terraform does not delete the VPC.
    pub lists_network: bool,
    /// Set if the VPC and its network are to go.
    pub network: Option<DeadNetwork>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            also_remove: BTreeSet::new(),
            teardown_wait: Duration::from_mins(20),
            timeout: Duration::from_mins(60),
            on_failure: OnFailure::Fail,
            report_path: None,
            needs_dead_cluster: false,
            lists_network: false,
            network: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum OnFailure {
    Fail,
    Continue,
}
