//! A cluster's nodes, their interfaces, and the objects that have no VPC.

use jiff::SignedDuration;

use super::truth::{Fate, Subject, Truth};
use crate::fake_aws::{Aws, REGION, address};
use crate::sweep::model::Kind;

const CLUSTER_TAG: &str = "cluster.k8s.amazonaws.com/name";

impl Subject {
    /// A node that Terraform deletes. Returns what a balancer could send traffic to.
    pub fn add_scaled_node(&self, aws: &mut Aws) -> Vec<String> {
        let is_managed = self.eks_stands(aws) && !aws.one_in(3);
        let node = if is_managed {
            aws.node(&self.eks)
        } else {
            aws.self_managed_node(&self.eks)
        };
        self.ledger.note(&node, Fate::Stays);
        self.lives.add_node(&node);
        self.furnish(aws, node)
    }

    pub fn add_karpenter_node(&self, aws: &mut Aws) -> Vec<String> {
        let node = aws.karpenter_node(&self.eks);
        let fate = match aws.roll(10) {
            0 => {
                aws.tag(&node, "cleanup-guard/keep", "");
                Fate::Stays
            }
            _ if !self.job.options.also_remove.contains(&Kind::Instance) => Fate::InTheWay,
            1 => {
                aws.protect(&node);
                Fate::Stuck
            }
            _ => Fate::Goes,
        };
        self.ledger.note(&node, fate);
        if aws.one_in(2) {
            let profile = aws.karpenter_profile(&self.eks);
            aws.use_profile(&node, &profile);
            self.ledger.note(
                &profile,
                self.if_enabled(Kind::InstanceProfile).after(&node),
            );
        }
        self.furnish(aws, node)
    }

    pub fn add_auto_mode_node(&self, aws: &mut Aws) -> Vec<String> {
        let node = aws.auto_mode_node(&self.eks);
        self.ledger.note(&node, Fate::Stays);
        let interface = aws.auto_mode_interface(&self.eks, &node);
        self.ledger.note(
            &interface,
            Truth {
                for_pods: true,
                ..Fate::Goes.after(&node)
            },
        );
        vec![node, address(&interface)]
    }

    /// Of a node that ended an hour ago, or moments ago.
    pub fn add_old_leak(&self, aws: &mut Aws) {
        let node = if aws.one_in(2) {
            aws.dead_node(&self.eks)
        } else {
            aws.forgotten_node()
        };
        let interface = self.add_pod_interface(aws, &node);
        if aws.interfaces[&interface].tags.contains_key(CLUSTER_TAG) {
            aws.tag(
                &interface,
                "node.k8s.amazonaws.com/createdAt",
                "2020-01-01T00:00:00Z",
            );
        }
    }

    pub fn add_pod_interface(&self, aws: &mut Aws, node: &str) -> String {
        let eks = &self.eks;
        let note = |id: &str, fate: Fate| {
            self.ledger.note(
                id,
                Truth {
                    for_pods: true,
                    ..fate.after(node)
                },
            )
        };
        let (style, mut fate) = (aws.roll(12), Fate::Goes);
        let id = match style {
            0 | 1 => aws.cilium_interface(eks, node),
            2 => aws.trunk_interface(eks, node),
            _ => aws.cni_interface(eks, node),
        };
        match style {
            1 | 3 => aws.strip_tags(&id),
            2 => note(&aws.branch_interface(eks, &id), Fate::Goes),
            4 => aws.untag(&id, CLUSTER_TAG),
            // Custom networking without CLUSTER_NAME: only its node says whose it is. The group is
            // Terraform's, so it cannot appear once the story has begun.
            5 if aws.now == 0.0 => {
                let pods = aws.group(&eks.vpc, "pods", "Managed by Terraform");
                aws.interfaces
                    .edit(&id, |interface| interface.groups = [pods].into());
                aws.untag(&id, CLUSTER_TAG);
                let stays_listed = aws.instances.get(node).is_some()
                    && aws.delays.listed_when_terminated.0 >= 3600.0;
                fate = if stays_listed {
                    Fate::Goes
                } else {
                    Fate::MayGo
                };
            }
            6 => {
                let (key, value) = aws.pick(&[
                    ("node.k8s.amazonaws.com/no_manage", "true"),
                    ("cleanup-guard/keep", "yes"),
                    ("retain", "always"),
                ]);
                aws.tag(&id, key, value);
                fate = Fate::Stays;
            }
            // It ends with its node.
            7 if aws.leaky.remove(&id) => aws.attach(&id, node),
            _ => {}
        }
        note(&id, fate);
        id
    }

    pub fn add_object_without_vpc(&self, aws: &mut Aws) {
        let (id, kind) = match aws.roll(3) {
            0 => (aws.karpenter_template(&self.eks), Kind::LaunchTemplate),
            1 => (aws.karpenter_profile(&self.eks), Kind::InstanceProfile),
            _ => (aws.csi_volume(&self.eks, None), Kind::Volume),
        };
        match aws.roll(6) {
            0 if kind == Kind::InstanceProfile => {
                // A cluster of the same name in another region made it.
                aws.tag(&id, "topology.kubernetes.io/region", &format!("{REGION}0"));
            }
            1 if kind == Kind::InstanceProfile => {
                let borrower = aws.instance(crate::fake_aws::OTHER_VPC, &[]);
                aws.use_profile(&borrower, &id);
                self.ledger.note(&id, Fate::Stays);
            }
            _ => self.ledger.note(&id, self.if_enabled(kind)),
        }
    }

    /// An earlier cluster of the name retained it, and state says when this one was made.
    pub fn add_inherited_volume(&mut self, aws: &mut Aws) {
        let (volume, now) = (aws.csi_volume(&self.eks, None), aws.timestamp());
        aws.volumes.edit(&volume, |it| {
            it.created = Some(now - SignedDuration::from_hours(9000))
        });
        self.job.scope.cluster_created = Some(now);
    }

    /// What a test rig makes and tags with its run id.
    pub fn add_rig(&self, aws: &mut Aws, run_id: &str) {
        let group = aws.group(&self.eks.vpc, &format!("rig-{run_id}"), "test rig");
        let (key_name, instance) = (
            format!("rig-{run_id}"),
            aws.instance(&self.eks.vpc, &[&group]),
        );
        let pair = aws.key_pair(&key_name);
        aws.instances
            .edit(&instance, |instance| instance.key_name = Some(key_name));
        for id in [&group, &instance, &pair] {
            aws.tag(id, "run-id", run_id);
        }
        let enabled = self.job.options.also_remove.contains(&Kind::Instance);
        let left_bare = aws.one_in(5);
        if left_bare {
            aws.strip_tags(&instance);
        }
        self.ledger.note(
            &instance,
            if enabled && !left_bare {
                Fate::Goes
            } else {
                Fate::InTheWay
            },
        );
        self.ledger.note(&group, Fate::Goes.after(&instance));
        self.ledger
            .note(&pair, self.if_enabled(Kind::KeyPair).after(&instance));
    }

    fn furnish(&self, aws: &mut Aws, node: String) -> Vec<String> {
        let mut targets = vec![node.clone()];
        for _ in 0..aws.roll(3) {
            targets.push(address(&self.add_pod_interface(aws, &node)));
        }
        match aws.roll(10) {
            0 | 1 => {
                let primary = aws.primary_interface(&node);
                aws.leaky.insert(primary.clone());
                self.ledger.note(&primary, Fate::Goes.after(&node));
            }
            // The CNI tags a user's own interface when it finds it on a node.
            2 => {
                let adopted = aws.cni_interface(&self.eks, &node);
                aws.interfaces.edit(&adopted, |interface| {
                    interface.description = "licence server".to_owned()
                });
                aws.untag(&adopted, "node.k8s.amazonaws.com/createdAt");
            }
            3 => {
                let volume = aws.csi_volume(&self.eks, Some(&node));
                self.ledger
                    .note(&volume, self.if_enabled(Kind::Volume).after(&node));
            }
            _ => {}
        }
        targets
    }

    pub fn if_enabled(&self, kind: Kind) -> Fate {
        match (
            self.job.options.also_remove.contains(&kind),
            self.has_namesake,
        ) {
            (false, _) => Fate::Stays,
            (true, true) => Fate::MayGo,
            (true, false) => Fate::Goes,
        }
    }
}
