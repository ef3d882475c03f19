//! EKS clusters as terraform-aws-eks makes them, and their teardown.

use super::ec2::set;
use super::table::Row;
use super::world::{ACCOUNT, Aws, REGION, VPC};
use crate::sweep::model::{Attachment, Cluster, ClusterPart, Instance, Job, Part, Tags};

/// The names and ids of one cluster. To make its objects under an alias or in another VPC, change a clone.
#[derive(Clone, Debug)]
pub struct Eks {
    pub name: String,
    pub vpc: String,
    /// Terraform's security group for the nodes, tagged `owned`. It is the guarded one.
    pub node_group: String,
    /// `eks-cluster-sg-*`.
    pub cluster_group: String,
    pub control_plane: Vec<String>,
}

impl Eks {
    /// What a guard on the node security group would store.
    pub fn job(&self) -> Job {
        Job::blank().with(|job| {
            job.scope.vpc_id = self.vpc.clone();
            job.scope.cluster_name = Some(self.name.clone());
            job.scope.guarded_groups = set(&[&self.node_group]);
        })
    }

    /// That of a guard which saw the cluster in EKS.
    pub fn recorded_job(&self) -> Job {
        self.job()
            .with(|job| job.scope.cluster_created = Some(jiff::Timestamp::UNIX_EPOCH))
    }

    /// `kubernetes.io/cluster/<name>`.
    pub fn key(&self) -> String {
        format!("kubernetes.io/cluster/{}", self.name)
    }

    fn has(&self, instance: &Instance) -> bool {
        instance.vpc_id.as_ref() == Some(&self.vpc) && instance.tags.contains_key(&self.key())
    }
}

impl Row for Part {}

pub fn part_id(cluster: &str, kind: ClusterPart, name: &str) -> String {
    format!(
        "arn:aws:eks:{REGION}:{ACCOUNT}:{}/{cluster}/{name}/12ab",
        format!("{kind:?}").to_lowercase()
    )
}

impl Aws {
    /// `ACTIVE` in [`VPC`], with no nodes yet.
    pub fn cluster(&mut self, name: &str) -> Eks {
        self.cluster_in(VPC, name)
    }

    pub fn cluster_in(&mut self, vpc: &str, name: &str) -> Eks {
        let node_group = self.group(
            vpc,
            &format!("{name}-node-2026"),
            "EKS node shared security group",
        );
        let cluster_group = self.group(
            vpc,
            &format!("eks-cluster-sg-{name}-123456789"),
            "EKS created security group applied to ENI that is attached to EKS Control Plane master nodes",
        );
        let control_plane = [(); 2].map(|()| {
            let id = self.interface(vpc, &format!("Amazon EKS {name}"), &[&cluster_group]);
            self.interfaces.edit(&id, |interface| {
                interface.available = false;
                interface.attachment = Some(Attachment::default());
            });
            id
        });
        let eks = Eks {
            name: name.to_owned(),
            vpc: vpc.to_owned(),
            node_group,
            cluster_group,
            control_plane: control_plane.to_vec(),
        };
        self.tag(&eks.node_group, &eks.key(), "owned");
        self.add_tags(
            &eks.cluster_group,
            &[(&eks.key(), "owned"), ("aws:eks:cluster-name", name)],
        );
        self.rule(&eks.cluster_group, &eks.cluster_group);
        let cluster = Cluster {
            remote_networks: Vec::new(),
            status: "ACTIVE".to_owned(),
            vpc_id: Some(vpc.to_owned()),
            security_group_id: Some(eks.cluster_group.clone()),
            created: Some(self.timestamp()),
            deletion_protection: false,
            configured_groups: set(&[]),
        };
        self.clusters.put(name, cluster);
        eks
    }

    /// Only Terraform's node security group is left. With nodes added, it is a kOps or OpenShift cluster.
    pub fn gone_cluster(&mut self, name: &str) -> Eks {
        let eks = self.cluster(name);
        self.delete_cluster_now(&eks);
        eks
    }

    /// Adds a node group, Fargate profile or add-on, or sets its status.
    pub fn cluster_part(&mut self, eks: &Eks, kind: ClusterPart, name: &str, status: &'static str) {
        let part = Part {
            cluster: eks.name.clone(),
            kind,
            name: name.to_owned(),
            arn: part_id(&eks.name, kind, name),
            status: status.to_owned(),
            health_issues: Vec::new(),
            tags: Tags::new(),
        };
        self.parts.put(&part_id(&eks.name, kind, name), part);
    }

    /// What Terraform does, from now: first the compute, then the cluster.
    pub fn destroy(&mut self, eks: &Eks) {
        self.destroy_compute(eks);
        let (awaited, eks) = (eks.clone(), eks.clone());
        self.once(
            move |aws| !aws.has_compute(&awaited),
            move |aws| aws.delete_cluster(&eks),
        );
    }

    /// Deletes node groups, Fargate profiles, add-ons and Auto Scaling groups. The cluster stays `ACTIVE`.
    pub fn destroy_compute(&mut self, eks: &Eks) {
        let parts: Vec<Part> = self
            .parts
            .values()
            .filter(|part| part.cluster == eks.name && self.is_in_eks(eks))
            .cloned()
            .collect();
        for part in &parts {
            self.cluster_part(eks, part.kind, &part.name, "DELETING");
        }
        let eks = eks.clone();
        self.after_delay(self.delays.drain, move |aws| {
            aws.scaled_nodes(&eks)
                .iter()
                .for_each(|id| aws.terminate(id));
            aws.once(
                move |aws| aws.scaled_nodes(&eks).is_empty(),
                move |aws| {
                    for part in parts {
                        aws.parts
                            .take(&part_id(&part.cluster, part.kind, &part.name));
                        aws.last_change = aws.now;
                    }
                },
            );
        });
    }

    /// One node group or Fargate profile, with its nodes.
    pub fn delete_part(&mut self, cluster: &str, kind: ClusterPart, name: &str) {
        let id = part_id(cluster, kind, name);
        self.parts
            .edit(&id, |part| part.status = "DELETING".to_owned());
        let is_its = |it: &&Instance| {
            kind == ClusterPart::NodeGroup
                && [("eks:cluster-name", cluster), ("eks:nodegroup-name", name)]
                    .iter()
                    .all(|(key, value)| it.tags.get(*key).is_some_and(|own| own == value))
        };
        let nodes = Vec::from_iter(
            self.instances
                .values()
                .filter(is_its)
                .map(|it| it.id.clone()),
        );
        self.after_delay(self.delays.drain, move |aws| {
            nodes.iter().for_each(|node| aws.terminate(node));
            aws.once(
                move |aws| !nodes.iter().any(|node| aws.exists(node)),
                move |aws| drop(aws.parts.take(&id)),
            );
        });
    }

    /// `DELETING` for `delays.cluster_deletion`, and until Auto Mode's instances have ended.
    pub fn delete_cluster(&mut self, eks: &Eks) {
        self.clusters
            .edit(&eks.name, |cluster| cluster.status = "DELETING".to_owned());
        let managed = self
            .instances
            .values()
            .filter(|instance| instance.managed && eks.has(instance));
        let managed: Vec<String> = managed.map(|instance| instance.id.clone()).collect();
        managed.iter().for_each(|id| self.terminate(id));
        let eks = eks.clone();
        self.after_delay(self.delays.cluster_deletion, move |aws| {
            aws.once(
                move |aws| !managed.iter().any(|id| aws.exists(id)),
                move |aws| aws.delete_cluster_now(&eks),
            );
        });
    }

    /// EKS leaves its group behind if anything holds it.
    pub fn delete_cluster_now(&mut self, eks: &Eks) {
        eks.control_plane
            .iter()
            .for_each(|id| self.release_interface(id));
        if !self.is_group_held(&eks.cluster_group) {
            self.remove(&eks.cluster_group);
        }
        for part in Vec::from_iter(
            self.parts
                .values()
                .filter(|part| part.cluster == eks.name)
                .cloned(),
        ) {
            self.parts
                .take(&part_id(&part.cluster, part.kind, &part.name));
        }
        self.clusters.take(&eks.name);
        self.last_change = self.now;
    }

    /// A cluster of the same name in another VPC does not count.
    pub(super) fn is_in_eks(&self, eks: &Eks) -> bool {
        let cluster = self.clusters.get(&eks.name);
        cluster.is_some_and(|cluster| cluster.vpc_id.as_ref() == Some(&eks.vpc))
    }

    pub(super) fn has_compute(&self, eks: &Eks) -> bool {
        (self.is_in_eks(eks) && self.has_pods_to_run(&eks.name))
            || !self.scaled_nodes(eks).is_empty()
    }

    /// It has a node group or a Fargate profile.
    pub(super) fn has_pods_to_run(&self, cluster: &str) -> bool {
        self.parts
            .values()
            .any(|part| part.cluster == cluster && part.kind != ClusterPart::Addon)
    }

    fn scaled_nodes(&self, eks: &Eks) -> Vec<String> {
        let scaled = self
            .instances
            .values()
            .filter(|instance| instance.tags.contains_key("aws:autoscaling:groupName"));
        scaled
            .filter(|instance| eks.has(instance))
            .map(|instance| instance.id.clone())
            .collect()
    }
}
