//! What goes when Terraform deletes what its state holds, beyond those objects themselves.

use std::collections::HashMap;

use crate::sweep::model::{ClusterPart, Finding, Maker, Managed, Reason};

/// Tags by which AWS says what an object was made for, each with the resource that makes that.
const PARENTS: [(&str, &str); 6] = [
    ("aws:autoscaling:groupName", "aws_autoscaling_group"),
    ("aws:cloudformation:stack-name", "aws_cloudformation_stack"),
    ("aws:ec2:fleet-id", "aws_ec2_fleet"),
    ("aws:ec2spot:fleet-request-id", "aws_spot_fleet_request"),
    ("aws:elasticmapreduce:job-flow-id", "aws_emr_cluster"),
    ("eks:nodegroup-name", "aws_eks_node_group"),
];

pub struct Explained<'a> {
    managed: &'a Managed,
    /// The ids and ARNs of each type of resource.
    by_type: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Explained<'a> {
    pub fn by(managed: &'a Managed) -> Self {
        let mut by_type: HashMap<_, Vec<_>> = HashMap::new();
        for (id, address) in managed
            .addresses
            .iter()
            .filter(|(id, _)| managed.deletes(id))
        {
            for resource_type in address.split('.').filter(|part| part.starts_with("aws_")) {
                by_type.entry(resource_type).or_default().push(id.as_str());
            }
        }
        Self { managed, by_type }
    }

    pub fn includes(&self, finding: &Finding, maker: Option<Maker>) -> bool {
        let object = &finding.object;
        let has_parent = |(key, parent): &(&str, &str)| {
            object
                .tag(key)
                .is_some_and(|name| self.has(parent, Some(name)))
        };
        object.identifiers().any(|id| self.managed.deletes(id))
            || match &finding.reason {
                Reason::Service(owner) => {
                    let (resources, id) = owner.in_terraform();
                    // Terraform's database does not explain Crossplane's.
                    let is_another =
                        id.is_none() && matches!(maker, Some(Maker::Crossplane | Maker::Ack));
                    !is_another && resources.iter().any(|resource| self.has(resource, id))
                }
                // What is left of that cluster is for its own run to say.
                Reason::OtherCluster(name) => self.has_cluster(name),
                _ => !finding.is_own() && PARENTS.iter().any(has_parent),
            }
    }

    pub fn has_cluster(&self, name: &str) -> bool {
        self.has("aws_eks_cluster", Some(name))
    }

    pub fn has_part(&self, cluster: &str, part: ClusterPart, name: &str) -> bool {
        let (resource, noun) = match part {
            ClusterPart::NodeGroup => ("aws_eks_node_group", "nodegroup"),
            ClusterPart::FargateProfile => ("aws_eks_fargate_profile", "fargateprofile"),
            ClusterPart::Addon => ("aws_eks_addon", "addon"),
        };
        let path = format!(":{noun}/{cluster}/{name}/");
        self.ids(resource).any(|arn| arn.contains(&path))
    }

    /// With no `name`, any resource of the type will do.
    fn has(&self, resource_type: &str, name: Option<&str>) -> bool {
        self.ids(resource_type)
            .any(|id| name.is_none_or(|name| id.split([':', '/']).any(|part| part == name)))
    }

    fn ids(&self, resource_type: &str) -> impl Iterator<Item = &&str> {
        self.by_type.get(resource_type).into_iter().flatten()
    }
}
