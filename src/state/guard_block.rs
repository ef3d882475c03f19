//! The `cleanup_guard` block that fits a stack.
//!
//! State does not record the outputs of modules, so those of the public VPC and EKS modules are
//! inferred from the names that they give their resources.

use std::collections::{BTreeMap, BTreeSet};

use super::FoundScope;
use super::address::{self, Address, without_key};
use super::resource::Resource;
use super::stack::Stack;

/// Resource type, resource name, and the output that holds its id.
const PUBLIC_OUTPUTS: [(&str, &str, &str); 4] = [
    ("aws_vpc", "this", "vpc_id"),
    ("aws_security_group", "node", "node_security_group_id"),
    ("aws_security_group", "workers", "worker_security_group_id"),
    ("aws_security_group", "cluster", "cluster_security_group_id"),
];

/// Every expression is HCL, relative to `module`.
#[derive(Debug, PartialEq, Eq)]
pub struct GuardBlock {
    /// The module to paste it into; `None` for the root module.
    pub module: Option<String>,
    /// The quoted id, where state does not show how the configuration comes by it.
    pub vpc_id: String,
    /// A quoted name, where the groups' tags do not give exactly one.
    pub cluster_name: Option<String>,
    pub security_group_ids: Vec<Reference>,
    pub depends_on: BTreeSet<String>,
    /// What it should depend on and cannot, since that would take in the cluster too.
    pub out_of_reach: BTreeSet<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Reference {
    /// Such as `module.vpc.vpc_id`, or the quoted id where no reference is known.
    pub expression: String,
    /// Set when the quoted id stands in for this resource, which needs a module output.
    pub needs_output_for: Option<String>,
}

impl GuardBlock {
    pub fn has_literal_vpc_id(&self) -> bool {
        self.vpc_id.starts_with('"')
    }

    pub(super) fn for_stack(stack: &Stack, scope: &FoundScope) -> Self {
        let mut groups: Vec<_> = stack.groups_of_nodes().collect();
        let owners: BTreeSet<_> = groups.iter().flat_map(|(_, group)| &group.owners).collect();
        if groups.is_empty() {
            groups.clone_from(&stack.groups);
        }
        let wired = groups.iter().map(|(resource, _)| *resource);
        let wired = wired.chain(stack.vpc).chain(stack.network.iter().copied());
        let public = public_modules(stack);
        let home = common_module(wired.chain(stack.clusters.iter().copied()), &public);
        let behind =
            BTreeSet::from_iter(stack.behind.iter().filter_map(|it| dependency(it, &home)));

        let (mut depends_on, mut out_of_reach) = (BTreeSet::new(), BTreeSet::new());
        for resource in stack
            .network
            .iter()
            .chain(&stack.egress)
            .chain(&stack.attachables)
        {
            match dependency(resource, &home).filter(|it| !behind.contains(it)) {
                Some(expression) => depends_on.insert(expression),
                None => out_of_reach.insert(resource.address.clone()),
            };
        }
        Self {
            module: (!home.is_empty()).then(|| format!("module.{}", home.join(".module."))),
            vpc_id: vpc_id(stack, scope, home.len(), &public),
            cluster_name: scope
                .cluster_name
                .as_deref()
                .filter(|_| owners.len() != 1)
                .map(address::quoted),
            security_group_ids: groups
                .iter()
                .map(|(resource, group)| reference(&group.id, Some(resource), home.len(), &public))
                .collect(),
            depends_on,
            out_of_reach,
        }
    }
}

/// A subnet or a security group of the block's own module knows its VPC too.
fn vpc_id(stack: &Stack, scope: &FoundScope, depth: usize, public: &Modules) -> String {
    let of_vpc = reference(&scope.vpc_id, stack.vpc, depth, public).expression;
    let groups = stack.groups.iter().map(|(resource, _)| resource);
    let mut inside = groups
        .chain(&stack.network)
        .map(|it| Address::parse(&it.address));
    match inside.find(|it| it.modules.len() == depth) {
        Some(it) if of_vpc.starts_with('"') => format!("{}.{}.vpc_id", it.resource_type, it.name),
        _ => of_vpc,
    }
}

/// The deepest module of the user's own that holds all of `resources`.
fn common_module<'a>(
    resources: impl Iterator<Item = &'a Resource>,
    public: &Modules,
) -> Vec<&'a str> {
    resources
        .map(|resource| {
            let mut modules = Address::parse(&resource.address).modules;
            if public.contains(&modules) {
                modules.pop();
            }
            modules
        })
        .reduce(|a, b| {
            let shared = a.into_iter().zip(b).take_while(|(a, b)| a == b);
            shared.map(|(call, _)| call).collect()
        })
        .unwrap_or_default()
}

/// Each is the module calls from the root down.
type Modules<'a> = BTreeSet<Vec<&'a str>>;

/// The public modules hold a VPC or a cluster, never both, and call it `this`.
fn public_modules<'a>(stack: &Stack<'a>) -> Modules<'a> {
    let mut inside: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for resource in stack.clusters.iter().chain(&stack.vpc) {
        let address = Address::parse(&resource.address);
        let name = without_key(address.name);
        inside.entry(address.modules).or_default().push(name);
    }
    // A failed destroy leaves the node security group without its cluster.
    let emptied = stack
        .groups_of_nodes()
        .map(|(resource, _)| Address::parse(&resource.address))
        .filter(|it| without_key(it.name) == "node" && !inside.contains_key(&it.modules));
    let whole = inside.iter().filter(|(_, names)| **names == ["this"]);
    whole
        .map(|(modules, _)| modules.clone())
        .chain(emptied.map(|it| it.modules))
        .collect()
}

fn reference(id: &str, resource: Option<&Resource>, depth: usize, public: &Modules) -> Reference {
    let known = resource.and_then(|resource| {
        let address = Address::parse(&resource.address);
        match address.modules.get(depth..)? {
            [] => Some(format!("{}.{}.id", address.resource_type, address.name)),
            [call] if public.contains(&address.modules) => PUBLIC_OUTPUTS
                .iter()
                .find(|(resource_type, name, _)| {
                    (*resource_type, *name) == (address.resource_type, without_key(address.name))
                })
                .map(|(_, _, output)| format!("module.{call}.{output}")),
            _ => None,
        }
    });
    Reference {
        needs_output_for: resource
            .filter(|_| known.is_none())
            .map(|resource| resource.address.clone()),
        expression: known.unwrap_or_else(|| address::quoted(id)),
    }
}

/// What `depends_on` must list to reach `resource`.
fn dependency(resource: &Resource, home: &[&str]) -> Option<String> {
    let address = Address::parse(&resource.address);
    Some(match address.modules.strip_prefix(home)?.first() {
        Some(call) => format!("module.{}", without_key(call)),
        None => format!("{}.{}", address.resource_type, without_key(address.name)),
    })
}
