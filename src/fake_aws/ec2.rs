//! Unmarked EC2 and IAM objects, and the life of an instance.

use std::collections::BTreeSet;
use std::net::Ipv4Addr;

use super::world::{ACCOUNT, Aws};
use crate::sweep::model::{
    Attachment, Group, Instance, InstanceProfile, InstanceState, Interface, Kind, Named, Rule,
    Tags, Volume,
};

pub(super) fn set(ids: &[&str]) -> BTreeSet<String> {
    ids.iter().map(|&id| id.to_owned()).collect()
}

/// An interface's private address.
pub fn address(interface_id: &str) -> String {
    let serial = u32::from_str_radix(interface_id.trim_start_matches("eni-"), 16).unwrap();
    Ipv4Addr::from_bits(0x0a00_0000 + serial).to_string()
}

impl Aws {
    pub fn group(&mut self, vpc: &str, name: &str, description: &str) -> String {
        let id = self.new_id("sg");
        let group = Group {
            id: id.clone(),
            vpc_id: vpc.to_owned(),
            owner_id: ACCOUNT.to_owned(),
            name: name.to_owned(),
            description: description.to_owned(),
            ..Group::default()
        };
        self.groups.put(&id, group);
        id
    }

    /// An ingress rule in `host` that names the group `named`.
    pub fn rule(&mut self, host: &str, named: &str) -> String {
        let id = self.new_id("sgr");
        let rule = Rule {
            id: id.clone(),
            group_id: host.to_owned(),
            referenced_group_id: named.to_owned(),
            protocol: "-1".to_owned(),
            ..Rule::default()
        };
        self.rules.put(&id, rule);
        self.groups
            .edit(host, |group| group.references.extend([named.to_owned()]));
        id
    }

    pub fn egress_rule(&mut self, host: &str, named: &str) -> String {
        let id = self.rule(host, named);
        self.rules.edit(&id, |rule| rule.egress = true);
        id
    }

    /// Detached and plain.
    pub fn interface(&mut self, vpc: &str, description: &str, groups: &[&str]) -> String {
        let id = self.new_id("eni");
        let interface = Interface {
            id: id.clone(),
            vpc_id: vpc.to_owned(),
            subnet_id: vpc.replace("vpc", "subnet"),
            owner_id: ACCOUNT.to_owned(),
            description: description.to_owned(),
            interface_type: "interface".to_owned(),
            available: true,
            groups: set(groups),
            addresses: Vec::from_iter(crate::sweep::model::address_block(&address(&id))),
            ..Interface::default()
        };
        self.interfaces.put(&id, interface);
        id
    }

    /// Requester-managed, and in use by an instance of AWS's own.
    pub fn service_interface(
        &mut self,
        vpc: &str,
        description: &str,
        interface_type: &str,
        groups: &[&str],
    ) -> String {
        let id = self.interface(vpc, description, groups);
        self.interfaces.edit(&id, |interface| {
            interface.interface_type = interface_type.to_owned();
            interface.requester_managed = true;
            interface.requester_id = "210368644619".to_owned();
            interface.available = false;
            interface.attachment = Some(Attachment::default());
        });
        id
    }

    /// It goes with the instance, unless it is in `leaky`.
    pub fn attach(&mut self, interface: &str, instance: &str) {
        let primary = self.interfaces.linked_to(instance).next().is_none();
        let instance_id = Some(instance.to_owned());
        self.interfaces.edit(interface, |interface| {
            interface.available = false;
            interface.attachment = Some(Attachment {
                instance_id,
                primary,
                ends_with_instance: true,
            });
        });
    }

    /// As a CNI attaches one when it is stopped before it can set `DeleteOnTermination`.
    pub fn attach_to_outlive(&mut self, interface: &str, instance: &str) {
        self.attach(interface, instance);
        self.leaky.insert(interface.to_owned());
        self.interfaces.edit(interface, |it| {
            it.attachment.as_mut().unwrap().ends_with_instance = false
        });
    }

    /// It has `DeleteOnTermination`.
    pub fn root_volume(&mut self, instance: &str) -> String {
        let id = self.volume(Some(instance));
        self.instances.edit(instance, |it| {
            it.volumes_ending_with_it.extend([id.clone()])
        });
        id
    }

    pub fn detach(&mut self, interface: &str) {
        self.last_change = self.now;
        self.interfaces.edit(interface, |interface| {
            interface.available = true;
            interface.attachment = None;
        });
    }

    /// Running, with a primary interface.
    pub fn instance(&mut self, vpc: &str, groups: &[&str]) -> String {
        let id = self.new_id("i");
        let instance = Instance {
            id: id.clone(),
            vpc_id: Some(vpc.to_owned()),
            owner_id: ACCOUNT.to_owned(),
            launched: Some(self.timestamp()),
            groups: set(groups),
            ..Instance::default()
        };
        self.instances.put(&id, instance);
        let primary = self.interface(vpc, "", groups);
        self.attach(&primary, &id);
        id
    }

    pub fn primary_interface(&self, instance: &str) -> String {
        let mut attached = self.interfaces.linked_to(instance);
        let primary =
            attached.find(|interface| interface.attachment.as_ref().is_some_and(|to| to.primary));
        primary.expect("the instance exists").id.clone()
    }

    pub fn is_running(&self, id: &str) -> bool {
        self.instances
            .get(id)
            .is_some_and(|instance| instance.state == InstanceState::Live)
    }

    /// Starts a shutdown that takes `delays.termination`.
    pub fn terminate(&mut self, id: &str) {
        if self.is_running(id) {
            self.instances
                .edit(id, |instance| instance.state = InstanceState::ShuttingDown);
            let id = id.to_owned();
            self.after_delay(self.delays.termination, move |aws| aws.terminate_now(&id));
        }
    }

    /// It loses its VPC at once, and drops from listings later.
    pub fn terminate_now(&mut self, id: &str) {
        self.release_instance(id);
        self.last_change = self.now;
        let now = self.timestamp();
        self.instances.edit(id, |instance| {
            instance.state = InstanceState::Terminated;
            instance.ended = Some(now);
            instance.vpc_id = None;
            instance.profile_arn = None;
            instance.groups.clear();
        });
        let id = id.to_owned();
        self.after_delay(self.delays.listed_when_terminated, move |aws| {
            drop(aws.instances.take(&id))
        });
    }

    pub(super) fn release_instance(&mut self, id: &str) {
        if self.instances.get(id).is_none() {
            return;
        }
        let attached = self.interfaces.linked_to(id);
        let mut attached: Vec<String> = attached.map(|interface| interface.id.clone()).collect();
        let branches = attached
            .iter()
            .flat_map(|trunk| self.interfaces.linked_to(trunk));
        attached.extend(Vec::from_iter(branches.map(|branch| branch.id.clone())));
        attached
            .iter()
            .for_each(|interface| self.release_interface(interface));

        for volume in self.instances[id].volumes_ending_with_it.clone() {
            self.remove(&volume);
        }
        for volume in Vec::from_iter(self.volumes.linked_to(id).map(|volume| volume.id.clone())) {
            self.volumes.edit(&volume, |volume| {
                volume.instances.remove(id);
                volume.available = volume.instances.is_empty();
            });
        }
        let dead = attached.iter().map(|interface| address(interface));
        self.fail_health_checks(dead.chain([id.to_owned()]).collect());
    }

    pub(super) fn release_interface(&mut self, id: &str) {
        if self.leaky.contains(id) {
            self.detach(id);
        } else {
            self.remove(id);
        }
    }

    /// A group's rules about itself hold nothing.
    pub fn is_group_held(&self, id: &str) -> bool {
        self.is_associated(id)
            || self.interfaces.linked_to(id).next().is_some()
            || self.instances.linked_to(id).next().is_some()
            || self.balancers.linked_to(id).next().is_some()
            || self.rules.linked_to(id).any(|rule| rule.group_id != id)
    }

    /// The rule with this id, or all the rules in the group with this id.
    pub(super) fn remove_rules_of(&mut self, id: &str) {
        let hosted = self.rules.linked_to(id).filter(|rule| rule.group_id == id);
        for rule in Vec::from_iter(hosted.chain(self.rules.get(id)).cloned()) {
            self.rules.take(&rule.id);
            self.last_change = self.now;
            let (host, named) = (&rule.group_id, &rule.referenced_group_id);
            let is_twin =
                |other: &Rule| other.group_id == *host && other.referenced_group_id == *named;
            if !self.rules.linked_to(named).any(is_twin) {
                self.groups
                    .edit(host, |group| _ = group.references.remove(named));
            }
        }
    }

    pub fn launch_template(&mut self, name: &str) -> String {
        let id = self.new_id("lt");
        let template = Named {
            kind: Kind::LaunchTemplate,
            id: id.clone(),
            name: name.to_owned(),
            tags: Tags::new(),
        };
        self.launch_templates.put(&id, template);
        id
    }

    /// With one role. Its id is its name.
    pub fn instance_profile(&mut self, name: &str, path: &str) -> String {
        let profile = InstanceProfile {
            name: name.to_owned(),
            arn: format!("arn:aws:iam::{ACCOUNT}:instance-profile{path}{name}"),
            path: path.to_owned(),
            created: Some(self.timestamp()),
            roles: vec!["node".to_owned()],
            tags: Some(Tags::new()),
        };
        self.profiles.put(name, profile);
        name.to_owned()
    }

    pub fn use_profile(&mut self, instance: &str, profile: &str) {
        let arn = self.profiles[profile].arn.clone();
        self.instances
            .edit(instance, |instance| instance.profile_arn = Some(arn));
    }

    pub fn volume(&mut self, attached_to: Option<&str>) -> String {
        let id = self.new_id("vol");
        let volume = Volume {
            id: id.clone(),
            created: Some(self.timestamp()),
            volume_type: "gp3".to_owned(),
            gibibytes: 100,
            available: attached_to.is_none(),
            instances: set(attached_to.as_slice()),
            tags: Tags::new(),
        };
        self.volumes.put(&id, volume);
        id
    }

    pub fn key_pair(&mut self, name: &str) -> String {
        let id = self.new_id("key");
        let pair = Named {
            kind: Kind::KeyPair,
            id: id.clone(),
            name: name.to_owned(),
            tags: Tags::new(),
        };
        self.key_pairs.put(&id, pair);
        id
    }
}
