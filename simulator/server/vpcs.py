"""What holds a VPC without an interface: tables, ACLs, gateways and peering."""

from dataclasses import dataclass
from typing import Any

from moto.ec2.utils import random_vpc_id

from simulator.marks import Tags
from simulator.server import endpoints, groups
from simulator.settings import OTHER_ACCOUNT_ID

PENDING, ACTIVE = "pending-acceptance", "active"


@dataclass(frozen=True)
class _ForeignVpc:
    """All that a peering connection shows of another account's VPC."""

    id: str
    region: str
    owner_id: str = OTHER_ACCOUNT_ID
    cidr_block: str = "172.16.0.0/16"


def route_tables(ec2: Any) -> list[Any]:
    return [table for table in ec2.route_tables.values() if table.main_association_id is None]


def network_acls(ec2: Any) -> list[Any]:
    return [acl for acl in ec2.network_acls.values() if not acl.default]


def attached_vpc_ids(vpn_gateway: Any) -> list[str]:
    return [each.vpc_id for each in vpn_gateway.vpc_attachments if each.state == "attached"]


def open_peerings(ec2: Any) -> list[Any]:
    return [each for each in ec2.vpc_pcxs.values() if each.status["Code"] in (PENDING, ACTIVE)]


def awaits_answer(ec2: Any, peering: Any) -> bool:
    """Whether it is another account's request, which this one has yet to accept or reject."""
    return bool(peering.status["Code"] == PENDING and peering.vpc.owner_id != ec2.account_id)


def peer_with_other_account(ec2: Any, vpc_id: str, active: bool, outgoing: bool, tags: Tags) -> str:
    own, foreign = ec2.get_vpc(vpc_id), _ForeignVpc(random_vpc_id(), ec2.region_name)
    # Made within the account, since moto is slow to make another.
    peering = ec2.create_vpc_peering_connection(own, own, tags)
    peering.vpc, peering.peer_vpc = (own, foreign) if outgoing else (foreign, own)
    peering._status.accepter_id = peering.peer_vpc.owner_id
    if active:
        peering._status.accept()
    else:
        peering._status.pending()
    return str(peering.id)


def is_held(ec2: Any, vpc: Any) -> bool:
    holders = (
        *ec2.describe_subnets(),
        *(group for group in ec2.groups[vpc.id].values() if not group.is_default),
        *endpoints.not_deleted(ec2),
        *route_tables(ec2),
        *network_acls(ec2),
        *ec2.egress_only_internet_gateways.values(),
        *ec2.carrier_gateways.values(),
    )
    return (
        any(each.vpc_id == vpc.id for each in holders)
        or any(gateway.vpc is vpc for gateway in ec2.internet_gateways.values())
        or any(vpc.id in attached_vpc_ids(gateway) for gateway in ec2.vpn_gateways.values())
        or any(each.peer_vpc is vpc and awaits_answer(ec2, each) for each in open_peerings(ec2))
    )


def forget(ec2: Any, vpc: Any) -> None:
    """Ends what goes with a deleted VPC."""
    for acl in [acl for acl in ec2.network_acls.values() if acl.vpc_id == vpc.id]:
        del ec2.network_acls[acl.id]
    for peering in open_peerings(ec2):
        if vpc in (peering.vpc, peering.peer_vpc):
            ec2.delete_vpc_peering_connection(peering.id)
    for group in groups.every(ec2):
        groups.associated_vpc_ids(group).discard(vpc.id)


def forget_subnet(ec2: Any, subnet_id: str) -> None:
    """A deleted subnet lets go of its route table and its ACL."""
    for table in ec2.route_tables.values():
        table._associations = {
            key: each for key, each in table._associations.items() if each != subnet_id
        }
    for acl in ec2.network_acls.values():
        acl._associations = {
            key: each for key, each in acl._associations.items() if each.subnet_id != subnet_id
        }
