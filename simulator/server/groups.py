"""Security groups, their rules, and what holds them."""

from dataclasses import dataclass
from typing import Any

from simulator.marks import tag_list
from simulator.server import interfaces
from simulator.server.filters import tags_of
from simulator.server.wire import AwsError


@dataclass(frozen=True)
class Association:
    """A group's tie to a VPC other than its own. AWS gives it no id."""

    id: str
    group_id: str
    vpc_id: str
    owner_id: str
    state: str = "associated"


def every(ec2: Any) -> list[Any]:
    return [group for in_vpc in ec2.groups.values() for group in in_vpc.values()]


def every_rule(ec2: Any) -> list[Any]:
    return [rule for group in every(ec2) for rule in group.ingress_rules + group.egress_rules]


def find(ec2: Any, group_id: str) -> Any:
    if not group_id.startswith("sg-"):
        raise AwsError("InvalidGroupId.Malformed", f'Invalid id: "{group_id}" (expecting "sg-...")')
    group = ec2.get_security_group_from_id(group_id)
    if group is None:
        raise AwsError("InvalidGroup.NotFound", f"The security group '{group_id}' does not exist")
    return group


def named_by(rules: list[Any]) -> list[str]:
    return [rule.source_group["GroupId"] for rule in rules if rule.source_group]


def associated_vpc_ids(group: Any) -> set[str]:
    """The other VPCs that may use the group. Changes to the set last."""
    vpc_ids: set[str] = vars(group).setdefault("associated_vpc_ids", set())
    return vpc_ids


def every_association(ec2: Any) -> list[Association]:
    return [
        Association(f"{group.id}/{vpc_id}", group.id, vpc_id, group.owner_id)
        for group in every(ec2)
        for vpc_id in sorted(associated_vpc_ids(group))
    ]


def is_held(ec2: Any, group: Any) -> bool:
    """An instance holds its groups through its interfaces. A rule in the group itself does not."""
    if associated_vpc_ids(group):
        return True
    if any(group in interfaces.groups_of(interface) for interface in ec2.enis.values()):
        return True
    others = (other for other in ec2.groups[group.vpc_id].values() if other is not group)
    return any(group.id in named_by(other.ingress_rules + other.egress_rules) for other in others)


def delete_unless_held(ec2: Any, group_id: str) -> bool:
    """How EKS removes a group of its own. Returns whether the group is gone."""
    group = ec2.get_security_group_from_id(group_id)
    if group is None:
        return True
    if is_held(ec2, group):
        return False
    ec2.delete_security_group(group_id=group_id)
    return True


def describe(group: Any) -> dict[str, Any]:
    return {
        "GroupId": group.id,
        "GroupName": group.name,
        "Description": group.description,
        "IpPermissions": [_describe_permission(each) for each in group.ip_permissions],
        "IpPermissionsEgress": [_describe_permission(each) for each in group.ip_permissions_egress],
        "OwnerId": group.owner_id,
        "SecurityGroupArn": group.arn,
        "Tags": tag_list(tags_of(group)) or None,
        "VpcId": group.vpc_id,
    }


def describe_rule(rule: Any) -> dict[str, Any]:
    return {
        "SecurityGroupRuleId": rule.id,
        "GroupId": rule.group_id,
        "GroupOwnerId": rule.owner_id,
        "IsEgress": rule.is_egress,
        "IpProtocol": rule.ip_protocol,
        "FromPort": -1 if rule.from_port is None else rule.from_port,
        "ToPort": -1 if rule.to_port is None else rule.to_port,
        "CidrIpv4": rule.cidr_ipv4,
        "CidrIpv6": rule.cidr_ipv6,
        "PrefixListId": rule.prefix_list_id,
        "ReferencedGroupInfo": _only(rule.source_group, "GroupId", "UserId") or None,
        "Description": rule.description or rule.source_group.get("Description"),
        "Tags": tag_list(tags_of(rule)),
    }


def describe_association(association: Association) -> dict[str, Any]:
    return {
        "GroupId": association.group_id,
        "GroupOwnerId": association.owner_id,
        "State": association.state,
        "VpcId": association.vpc_id,
        "VpcOwnerId": association.owner_id,
    }


def _describe_permission(permission: Any) -> dict[str, Any]:
    return {
        "IpProtocol": permission.ip_protocol,
        "FromPort": permission.from_port,
        "ToPort": permission.to_port,
        "IpRanges": permission.ip_ranges,
        "Ipv6Ranges": permission.ipv6_ranges,
        "PrefixListIds": permission.prefix_list_ids,
        "UserIdGroupPairs": [
            _only(pair, "GroupId", "UserId", "Description") for pair in permission.source_groups
        ],
    }


def _only(fields: dict[str, str], *keys: str) -> dict[str, str]:
    return {key: fields[key] for key in keys if key in fields}
