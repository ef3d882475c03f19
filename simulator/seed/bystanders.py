"""What holds a network and is no cluster's: endpoints, and the work of other tools."""

from dataclasses import dataclass

from simulator.marks import Tags
from simulator.seed.network import NetworkSeeder, Stack, merged, tagged


@dataclass(frozen=True)
class Endpoint:
    id: str
    security_group_id: str
    interface_ids: list[str]


@dataclass(frozen=True)
class DatabaseGroup:
    id: str
    rule_id: str


class BystanderSeeder(NetworkSeeder):
    def gateway_endpoint(self, stack: Stack, service: str = "s3", tags: Tags | None = None) -> str:
        made = self._ec2.create_vpc_endpoint(
            VpcId=stack.vpc_id,
            ServiceName=f"com.amazonaws.{self._region}.{service}",
            TagSpecifications=tagged("vpc-endpoint", tags),
        )
        return str(made["VpcEndpoint"]["VpcEndpointId"])

    def guardduty_endpoint(self, stack: Stack, tags: Tags | None = None) -> Endpoint:
        tags = merged({"GuardDutyManaged": "true"}, tags)
        group_id = self._group(
            stack.vpc_id,
            f"GuardDutyManagedSecurityGroup-{stack.vpc_id}",
            f"Associated with VPC-{stack.vpc_id} and tagged as GuardDutyManaged",
            tags,
        )
        made = self._ec2.create_vpc_endpoint(
            VpcId=stack.vpc_id,
            VpcEndpointType="Interface",
            ServiceName=f"com.amazonaws.{self._region}.guardduty-data",
            SubnetIds=list(stack.subnet_ids),
            SecurityGroupIds=[group_id],
            TagSpecifications=tagged("vpc-endpoint", tags),
        )["VpcEndpoint"]
        return Endpoint(made["VpcEndpointId"], group_id, made["NetworkInterfaceIds"])

    def crossplane_database_group(
        self, stack: Stack, name: str = "orders-db", tags: Tags | None = None
    ) -> DatabaseGroup:
        own_tags = {
            "crossplane-kind": "securitygroup.ec2.aws.upbound.io",
            "crossplane-name": name,
            "crossplane-providerconfig": "default",
        }
        group_id = self._group(stack.vpc_id, name, "Database access", merged(own_tags, tags))
        return DatabaseGroup(group_id, self.rule(group_id, stack.node_security_group_id))
