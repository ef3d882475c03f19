//! What a failed apply could not delete. Its errors need not name it, but state does: Terraform tries
//! a resource once nothing depends on it, so those that are left with no dependents have failed.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};
use itertools::Itertools;
use serde::Deserialize;

use super::address::block_of;
use super::plan::Plan;

#[derive(Debug, PartialEq)]
pub struct Stuck {
    /// With no instance keys.
    pub block: String,
    pub resource_type: String,
}

#[derive(Deserialize)]
struct Graph {
    #[serde(default)]
    resources: Vec<Node>,
}

#[derive(Deserialize)]
struct Node {
    module: Option<String>,
    mode: String,
    #[serde(rename = "type")]
    resource_type: String,
    name: String,
    #[serde(default)]
    instances: Vec<Edges>,
}

#[derive(Deserialize)]
struct Edges {
    dependencies: Option<Vec<String>>,
}

/// `pulled` is the raw state after `plan` was applied.
pub fn stuck(pulled: &[u8], plan: &Plan) -> Result<Vec<Stuck>> {
    // The parser's own messages quote values, which may be secrets.
    let graph: Graph = serde_json::from_slice(pulled)
        .map_err(|_| anyhow!("`state pull` did not print state alone"))?;
    let doomed = BTreeSet::from_iter(plan.deleted_addresses().into_iter().map(block_of));
    let block = |node: &Node| {
        let module = node.module.iter().filter(|it| !it.is_empty());
        let mut parts = module.chain([&node.resource_type, &node.name]);
        block_of(&parts.join("."))
    };
    let left = Vec::from_iter(graph.resources.iter().filter(|it| {
        it.mode == "managed" && !it.instances.is_empty() && doomed.contains(&block(it))
    }));
    let awaited = BTreeSet::from_iter(
        left.iter()
            .flat_map(|it| &it.instances)
            .flat_map(|it| it.dependencies.iter().flatten()),
    );
    let all = left.iter().map(|it| Stuck {
        block: block(it),
        resource_type: it.resource_type.clone(),
    });
    Ok(all.filter(|it| !awaited.contains(&it.block)).collect())
}
