//! Nodes, and what their controllers make for them, with the marks of current releases.
//!
//! A pod interface is attached if its node exists, and is left `available` when the node ends.

use super::eks::Eks;
use super::world::{Aws, REGION};
use crate::sweep::model::{ClusterPart, ScalingGroup};

const NODE_TAG: &str = "node.k8s.amazonaws.com/instance_id";

impl Aws {
    /// Of the managed node group `default`, which it makes.
    pub fn node(&mut self, eks: &Eks) -> String {
        self.cluster_part(eks, ClusterPart::NodeGroup, "default", "ACTIVE");
        let id = self.self_managed_node(eks);
        let name = eks.name.as_str();
        self.add_tags(
            &id,
            &[
                ("eks:cluster-name", name),
                ("aws:eks:cluster-name", name),
                ("eks:nodegroup-name", "default"),
            ],
        );
        id
    }

    /// Of an Auto Scaling group that EKS does not know.
    pub fn self_managed_node(&mut self, eks: &Eks) -> String {
        let id = self.instance(&eks.vpc, &[&eks.node_group]);
        self.add_tags(
            &id,
            &[
                (&eks.key(), "owned"),
                ("aws:autoscaling:groupName", "nodes"),
            ],
        );
        id
    }

    /// At zero, as kOps leaves one asleep. Its id is its name.
    pub fn scaling_group(&mut self, eks: &Eks) -> String {
        let name = format!("nodes-{}.{}", self.next_serial(), eks.name);
        let group = ScalingGroup {
            name: name.clone(),
            subnet_ids: [eks.vpc.replace("vpc", "subnet")].into(),
            is_being_deleted: false,
            tags: super::tags(&[(&eks.key(), "owned"), ("KubernetesCluster", &eks.name)]),
        };
        self.scaling_groups.put(&name, group);
        name
    }

    /// A node of a cluster built by hand, whose only mark says `shared`.
    pub fn shared_node(&mut self, eks: &Eks) -> String {
        let id = self.instance(&eks.vpc, &[&eks.node_group]);
        self.tag(&id, &eks.key(), "shared");
        id
    }

    /// Terminated, and still listed.
    pub fn dead_node(&mut self, eks: &Eks) -> String {
        let id = self.self_managed_node(eks);
        self.terminate_now(&id);
        id
    }

    /// The id of an instance that AWS no longer lists.
    pub fn forgotten_node(&mut self) -> String {
        self.new_id("i")
    }

    pub fn karpenter_node(&mut self, eks: &Eks) -> String {
        let id = self.instance(&eks.vpc, &[&eks.node_group]);
        self.mark_as_karpenters(eks, &id);
        self.mark_as_karpenters(eks, &self.primary_interface(&id));
        id
    }

    pub fn auto_mode_node(&mut self, eks: &Eks) -> String {
        let id = self.instance(&eks.vpc, &[&eks.cluster_group]);
        self.instances.edit(&id, |instance| instance.managed = true);
        self.add_tags(
            &id,
            &[
                (&eks.key(), "owned"),
                ("eks:eks-cluster-name", &eks.name),
                ("eks:kubernetes-node-class-name", "default"),
                ("eks:kubernetes-node-pool-name", "general-purpose"),
            ],
        );
        id
    }

    pub fn cni_interface(&mut self, eks: &Eks, node: &str) -> String {
        let id = self.pod_interface(eks, node, &format!("aws-K8S-{node}"));
        let now = self.timestamp().to_string();
        self.add_tags(
            &id,
            &[
                (NODE_TAG, node),
                ("node.k8s.amazonaws.com/createdAt", &now),
                ("cluster.k8s.amazonaws.com/name", &eks.name),
                ("eks:eni:owner", "amazon-vpc-cni"),
            ],
        );
        id
    }

    /// The VPC CNI's, detached, of a node that has ended.
    pub fn leaked_interface(&mut self, eks: &Eks) -> String {
        let node = self.dead_node(eks);
        self.cni_interface(eks, &node)
    }

    pub fn cilium_interface(&mut self, eks: &Eks, node: &str) -> String {
        let id = self.pod_interface(eks, node, &format!("Cilium-CNI ({node})"));
        self.add_tags(
            &id,
            &[
                ("io.cilium/cilium-managed", "true"),
                ("io.cilium/cluster-name", &eks.name),
            ],
        );
        id
    }

    pub fn auto_mode_interface(&mut self, eks: &Eks, node: &str) -> String {
        let id = self.pod_interface(eks, node, "");
        self.add_tags(
            &id,
            &[
                ("eks:eks-cluster-name", &eks.name),
                ("eks:kubernetes-cni-node-name", node),
            ],
        );
        id
    }

    pub fn trunk_interface(&mut self, eks: &Eks, node: &str) -> String {
        let id = self.pod_interface(eks, node, "aws-k8s-trunk-eni");
        self.interfaces
            .edit(&id, |trunk| trunk.interface_type = "trunk".to_owned());
        self.add_tags(
            &id,
            &[
                (&eks.key(), "owned"),
                ("eks:eni:owner", "eks-vpc-resource-controller"),
                (NODE_TAG, node),
            ],
        );
        id
    }

    /// In use, with no attachment, for as long as its trunk is attached.
    pub fn branch_interface(&mut self, eks: &Eks, trunk: &str) -> String {
        let id = self.interface(&eks.vpc, "aws-k8s-branch-eni", &[&eks.node_group]);
        let of_trunk = self.interfaces[trunk].clone();
        self.interfaces.edit(&id, |branch| {
            branch.interface_type = "branch".to_owned();
            branch.available = of_trunk.available;
            branch.tags = of_trunk.tags;
        });
        self.add_tags(
            &id,
            &[
                ("vpcresources.k8s.aws/vlan-id", "1"),
                ("vpcresources.k8s.aws/trunk-eni-id", trunk),
            ],
        );
        self.leaky.insert(id.clone());
        id
    }

    pub fn karpenter_template(&mut self, eks: &Eks) -> String {
        let name = format!("karpenter.k8s.aws/{}", self.next_serial());
        let id = self.launch_template(&name);
        self.mark_as_karpenters(eks, &id);
        id
    }

    pub fn karpenter_profile(&mut self, eks: &Eks) -> String {
        let name = format!("{}_{}", eks.name, self.next_serial());
        self.instance_profile(&name, "/");
        self.add_tags(
            &name,
            &[
                (&eks.key(), "owned"),
                ("eks:eks-cluster-name", &eks.name),
                ("karpenter.k8s.aws/ec2nodeclass", "default"),
                ("topology.kubernetes.io/region", REGION),
            ],
        );
        name
    }

    pub fn csi_volume(&mut self, eks: &Eks, attached_to: Option<&str>) -> String {
        let id = self.volume(attached_to);
        self.add_tags(
            &id,
            &[
                (&eks.key(), "owned"),
                ("KubernetesCluster", &eks.name),
                ("CSIVolumeName", "pvc-1"),
                ("ebs.csi.aws.com/cluster", "true"),
                ("kubernetes.io/created-for/pvc/namespace", "default"),
                ("kubernetes.io/created-for/pvc/name", "data"),
            ],
        );
        id
    }

    fn pod_interface(&mut self, eks: &Eks, node: &str, description: &str) -> String {
        let id = self.interface(&eks.vpc, description, &[&eks.node_group]);
        if self.exists(node) {
            self.attach_to_outlive(&id, node);
        }
        id
    }

    fn mark_as_karpenters(&mut self, eks: &Eks, id: &str) {
        self.add_tags(
            id,
            &[
                (&eks.key(), "owned"),
                ("eks:eks-cluster-name", &eks.name),
                ("karpenter.sh/nodepool", "default"),
                ("karpenter.k8s.aws/ec2nodeclass", "default"),
            ],
        );
    }
}
