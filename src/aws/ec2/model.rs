//! EC2's replies as the engine's plain data. An absent field gets the value that saves the object from removal.

use aws_sdk_ec2::types as sdk;
use itertools::chain;

use crate::aws::fields::{id, text, timestamp};
use crate::sweep::model::{
    Attachment, EndpointService, Group, Instance, InstanceState, Interface, Kind, Named,
    NetworkObject, Rule, Tags, Volume, address_block,
};

fn tags(tags: &[sdk::Tag]) -> Tags {
    tags.iter()
        .map(|tag| (text(tag.key()), text(tag.value())))
        .collect()
}

fn group_ids(groups: &[sdk::GroupIdentifier]) -> impl Iterator<Item = String> {
    groups.iter().filter_map(|group| id(group.group_id()))
}

pub fn interface(interface: &sdk::NetworkInterface) -> Option<Interface> {
    let attachment = interface
        .attachment()
        .filter(|attachment| attachment.status() != Some(&sdk::AttachmentStatus::Detached));
    let (ipv4, ipv6) = (interface.private_ip_addresses(), interface.ipv6_addresses());
    let (ipv4_prefixes, ipv6_prefixes) = (interface.ipv4_prefixes(), interface.ipv6_prefixes());
    let addresses = chain!(
        interface.private_ip_address(),
        ipv4.iter().filter_map(|it| it.private_ip_address()),
        ipv6.iter().filter_map(|it| it.ipv6_address()),
        ipv4_prefixes.iter().filter_map(|it| it.ipv4_prefix()),
        ipv6_prefixes.iter().filter_map(|it| it.ipv6_prefix()),
    );
    let secondary_associations = ipv4.iter().filter_map(|it| it.association());
    Some(Interface {
        id: id(interface.network_interface_id())?,
        vpc_id: text(interface.vpc_id()),
        subnet_id: text(interface.subnet_id()),
        owner_id: text(interface.owner_id()),
        description: text(interface.description()),
        interface_type: text(interface.interface_type()),
        available: interface.status() == Some(&sdk::NetworkInterfaceStatus::Available),
        attachment: attachment.map(|attachment| Attachment {
            instance_id: id(attachment.instance_id()).filter(|_| {
                attachment
                    .instance_owner_id()
                    .is_none_or(|owner| Some(owner) == interface.owner_id())
            }),
            primary: attachment.device_index() == Some(0)
                && attachment.network_card_index().unwrap_or(0) == 0,
            ends_with_instance: attachment.delete_on_termination() != Some(false),
        }),
        requester_managed: interface.requester_managed().unwrap_or(false),
        requester_id: text(interface.requester_id()),
        groups: group_ids(interface.groups()).collect(),
        addresses: addresses.filter_map(address_block).collect(),
        public_ip: chain(interface.association(), secondary_associations)
            .find_map(|association| id(association.public_ip())),
        tags: tags(interface.tag_set()),
    })
}

pub fn instance(instance: &sdk::Instance, owner_id: Option<&str>) -> Option<Instance> {
    let disks = instance
        .block_device_mappings()
        .iter()
        .filter_map(|it| it.ebs());
    let ending = disks.filter(|it| it.delete_on_termination() != Some(false));
    Some(Instance {
        id: id(instance.instance_id())?,
        vpc_id: id(instance.vpc_id()),
        owner_id: text(owner_id),
        state: match instance.state().and_then(|state| state.name()) {
            Some(sdk::InstanceStateName::Terminated) => InstanceState::Terminated,
            Some(sdk::InstanceStateName::ShuttingDown) => InstanceState::ShuttingDown,
            _ => InstanceState::Live,
        },
        launched: timestamp(instance.launch_time()),
        ended: instance.state_transition_reason().and_then(time_in_reason),
        host_name: text(instance.private_dns_name()),
        groups: group_ids(instance.security_groups()).collect(),
        key_name: id(instance.key_name()),
        profile_arn: id(instance
            .iam_instance_profile()
            .and_then(|profile| profile.arn())),
        volumes_ending_with_it: ending.filter_map(|it| id(it.volume_id())).collect(),
        managed: instance
            .operator()
            .and_then(|operator| operator.managed())
            .unwrap_or(false),
        tags: tags(instance.tags()),
    })
}

/// As in "User initiated (2026-03-04 12:30:15 GMT)".
fn time_in_reason(reason: &str) -> Option<jiff::Timestamp> {
    let (_, time) = reason.rsplit_once('(')?;
    format!("{}Z", time.get(..19)?).parse().ok()
}

pub fn group(group: &sdk::SecurityGroup) -> Option<Group> {
    let permissions = group
        .ip_permissions()
        .iter()
        .chain(group.ip_permissions_egress());
    let pairs = permissions.flat_map(|permission| permission.user_id_group_pairs());
    Some(Group {
        id: id(group.group_id())?,
        vpc_id: text(group.vpc_id()),
        owner_id: text(group.owner_id()),
        name: text(group.group_name()),
        description: text(group.description()),
        references: pairs.filter_map(|pair| id(pair.group_id())).collect(),
        tags: tags(group.tags()),
    })
}

pub fn rule(rule: &sdk::SecurityGroupRule) -> Option<Rule> {
    Some(Rule {
        id: id(rule.security_group_rule_id())?,
        group_id: id(rule.group_id())?,
        referenced_group_id: text(rule.referenced_group_info().and_then(|it| it.group_id())),
        egress: rule.is_egress()?,
        protocol: text(rule.ip_protocol()),
        from_port: rule.from_port(),
        to_port: rule.to_port(),
        description: rule
            .description()
            .filter(|text| !text.is_empty())
            .map(str::to_owned),
        tags: tags(rule.tags()),
    })
}

pub fn network(
    kind: Kind,
    own_id: Option<&str>,
    vpc_id: Option<&str>,
    own_tags: &[sdk::Tag],
) -> Option<NetworkObject> {
    Some(NetworkObject {
        tags: tags(own_tags),
        ..NetworkObject::new(kind, id(own_id)?, id(vpc_id))
    })
}

pub fn endpoint_service(service: &sdk::ServiceConfiguration) -> Option<EndpointService> {
    let balancer_arns = service
        .network_load_balancer_arns()
        .iter()
        .cloned()
        .collect();
    Some(EndpointService {
        id: id(service.service_id())?,
        balancer_arns,
    })
}

pub fn named(
    kind: Kind,
    own_id: Option<&str>,
    name: Option<&str>,
    own_tags: &[sdk::Tag],
) -> Option<Named> {
    Some(Named {
        kind,
        id: id(own_id)?,
        name: text(name),
        tags: tags(own_tags),
    })
}

pub fn volume(volume: &sdk::Volume) -> Option<Volume> {
    let attachments = volume
        .attachments()
        .iter()
        .filter(|attachment| attachment.state() != Some(&sdk::VolumeAttachmentState::Detached));
    Some(Volume {
        id: id(volume.volume_id())?,
        created: timestamp(volume.create_time()),
        volume_type: text(volume.volume_type()),
        gibibytes: volume
            .size()
            .and_then(|size| size.try_into().ok())
            .unwrap_or(0),
        // One in `error` never leaves that state, so there is nothing to wait for.
        available: matches!(
            volume.state(),
            Some(sdk::VolumeState::Available | sdk::VolumeState::Error)
        ),
        instances: attachments
            .filter_map(|attachment| id(attachment.instance_id()))
            .collect(),
        tags: tags(volume.tags()),
    })
}
