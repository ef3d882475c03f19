"""What the cloud provider and the AWS Load Balancer Controller make for a Service or Ingress."""

import hashlib
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from simulator.marks import Tags, owned_by, tag_list
from simulator.seed.network import NetworkSeeder, Stack, merged

BalancerKind = Literal["application", "network"]
TargetType = Literal["instance", "ip"]
Health = Literal["healthy", "initial", "unhealthy", "draining", "unused", "unavailable"]

_TAG_PREFIXES = {"application": "ingress.k8s.aws", "network": "service.k8s.aws"}


@dataclass(frozen=True)
class Balancer:
    id: str
    name: str
    dns_name: str
    security_group_ids: list[str]
    target_group_arns: list[str]
    rule_ids: list[str]
    interface_ids: list[str]

    @property
    def ids(self) -> set[str]:
        parts = self.security_group_ids + self.target_group_arns + self.rule_ids
        return {self.id, *parts, *self.interface_ids}


def _alphanumeric(text: str) -> str:
    return re.sub("[^A-Za-z0-9]", "", text)


def _controller_name(name: str) -> str:
    parts = (_alphanumeric(part)[:8] for part in name.split("/"))
    return f"k8s-{'-'.join(parts)}-{secrets.token_hex(5)}"


def _controller_tags(stack: Stack, kind: BalancerKind, name: str, resource: str) -> Tags:
    return {
        "elbv2.k8s.aws/cluster": stack.cluster_name,
        f"{_TAG_PREFIXES[kind]}/stack": name,
        f"{_TAG_PREFIXES[kind]}/resource": resource,
    }


class BalancerSeeder(NetworkSeeder):
    def classic_balancer(
        self,
        stack: Stack,
        service: str = "default/web",
        extra_groups: Sequence[str] = (),
        tags: Tags | None = None,
    ) -> Balancer:
        name = f"a{secrets.token_hex(16)}"[:32]
        tags = merged(owned_by(stack.cluster_name), tags)
        description = f"Security group for Kubernetes ELB {name} ({service})"
        group_id = self._group(stack.vpc_id, f"k8s-elb-{name}", description, tags)
        made = self._client("elb").create_load_balancer(
            LoadBalancerName=name,
            Listeners=[{"Protocol": "TCP", "LoadBalancerPort": 80, "InstancePort": 30080}],
            Subnets=stack.subnet_ids,
            SecurityGroups=[group_id, *extra_groups],
            Tags=tag_list(tags | {"kubernetes.io/service-name": service}),
        )
        rule_id = self.rule(stack.node_security_group_id, group_id)
        return Balancer(
            name, name, made["DNSName"], [group_id], [], [rule_id], self._interfaces_of(name)
        )

    def controller_balancer(
        self,
        stack: Stack,
        kind: BalancerKind = "application",
        name: str = "default/web",
        protected: bool = False,
        extra_groups: Sequence[str] = (),
        tags: Tags | None = None,
        target_type: TargetType = "instance",
        target_groups: int = 1,
    ) -> Balancer:
        elbv2 = self._client("elbv2")
        frontend_id, backend_id = self.controller_groups(stack, name, kind, tags)
        [made] = elbv2.create_load_balancer(
            Name=_controller_name(name),
            Type=kind,
            Scheme="internet-facing",
            Subnets=stack.subnet_ids,
            SecurityGroups=[frontend_id, backend_id, *extra_groups],
            Tags=tag_list(merged(_controller_tags(stack, kind, name, "LoadBalancer"), tags)),
        )["LoadBalancers"]
        arn = made["LoadBalancerArn"]
        group_arns = [
            self.controller_target_group(stack, name, kind, tags, target_type)
            for _ in range(target_groups)
        ]
        [listener] = elbv2.create_listener(
            LoadBalancerArn=arn,
            Protocol="HTTP" if kind == "application" else "TCP",
            Port=80,
            DefaultActions=[{"Type": "forward", "TargetGroupArn": group_arns[0]}],
        )["Listeners"]
        for priority, group_arn in enumerate(group_arns[1:], start=1):
            elbv2.create_rule(
                ListenerArn=listener["ListenerArn"],
                Priority=priority,
                Conditions=[{"Field": "path-pattern", "Values": [f"/{priority}/*"]}],
                Actions=[{"Type": "forward", "TargetGroupArn": group_arn}],
            )
        if protected:
            elbv2.modify_load_balancer_attributes(
                LoadBalancerArn=arn,
                Attributes=[{"Key": "deletion_protection.enabled", "Value": "true"}],
            )
        return Balancer(
            id=arn,
            name=made["LoadBalancerName"],
            dns_name=made["DNSName"],
            security_group_ids=[frontend_id, backend_id],
            target_group_arns=group_arns,
            rule_ids=self._rules_naming(stack, backend_id),
            interface_ids=self._interfaces_of(arn.partition(":loadbalancer/")[2]),
        )

    def controller_groups(
        self,
        stack: Stack,
        name: str = "default/web",
        kind: BalancerKind = "application",
        tags: Tags | None = None,
    ) -> tuple[str, str]:
        frontend_id = self._group(
            stack.vpc_id,
            _controller_name(name),
            "[k8s] Managed SecurityGroup for LoadBalancer",
            merged(_controller_tags(stack, kind, name, "ManagedLBSecurityGroup"), tags),
        )
        return frontend_id, self._backend_group(stack)

    def controller_target_group(
        self,
        stack: Stack,
        name: str = "default/web",
        kind: BalancerKind = "application",
        tags: Tags | None = None,
        target_type: TargetType = "instance",
    ) -> str:
        made = self._client("elbv2").create_target_group(
            Name=_controller_name(name),
            Protocol="HTTP" if kind == "application" else "TCP",
            Port=30080,
            VpcId=stack.vpc_id,
            TargetType=target_type,
            Tags=tag_list(merged(_controller_tags(stack, kind, name, f"{name}:80"), tags)),
        )
        return str(made["TargetGroups"][0]["TargetGroupArn"])

    def instance_target(
        self, balancer: Balancer, instance_id: str, health: Health = "healthy"
    ) -> None:
        if balancer.target_group_arns:
            self._target(balancer, "instance", instance_id, health)
            return
        self._client("elb").register_instances_with_load_balancer(
            LoadBalancerName=balancer.name, Instances=[{"InstanceId": instance_id}]
        )
        self._send("set_health", owner=balancer.name, target_id=instance_id, health=health)

    def address_target(self, balancer: Balancer, address: str, health: Health = "healthy") -> None:
        self._target(balancer, "ip", address, health)

    def endpoint_service(self, balancer: Balancer, tags: Tags | None = None) -> str:
        made = self._ec2.create_vpc_endpoint_service_configuration(
            NetworkLoadBalancerArns=[balancer.id]
        )
        service_id = str(made["ServiceConfiguration"]["ServiceId"])
        if tags:
            self._ec2.create_tags(Resources=[service_id], Tags=tag_list(tags))
        return service_id

    def _target(
        self, balancer: Balancer, target_type: TargetType, target_id: str, health: Health
    ) -> None:
        elbv2 = self._client("elbv2")
        arn = balancer.target_group_arns[0]
        [group] = elbv2.describe_target_groups(TargetGroupArns=[arn])["TargetGroups"]
        if group["TargetType"] != target_type:
            raise ValueError(f'{balancer.name} must be made with target_type="{target_type}"')
        elbv2.register_targets(TargetGroupArn=arn, Targets=[{"Id": target_id}])
        self._send("set_health", owner=arn, target_id=target_id, health=health)

    def _backend_group(self, stack: Stack) -> str:
        """The one group that all of a cluster's balancers share, made on first use."""
        digest = hashlib.sha256(stack.cluster_name.encode()).hexdigest()[:10]
        name = f"k8s-traffic-{_alphanumeric(stack.cluster_name)}-{digest}"
        existing = self._ec2.describe_security_groups(
            Filters=[
                {"Name": "vpc-id", "Values": [stack.vpc_id]},
                {"Name": "group-name", "Values": [name]},
            ]
        )["SecurityGroups"]
        if existing:
            return str(existing[0]["GroupId"])

        group_id = self._group(
            stack.vpc_id,
            name,
            "[k8s] Shared Backend SecurityGroup for LoadBalancer",
            {"elbv2.k8s.aws/cluster": stack.cluster_name, "elbv2.k8s.aws/resource": "backend-sg"},
        )
        source = {"GroupId": group_id, "Description": "elbv2.k8s.aws/targetGroupBinding=shared"}
        ports = {"IpProtocol": "tcp", "FromPort": 30080, "ToPort": 30080}
        self._ec2.authorize_security_group_ingress(
            GroupId=stack.node_security_group_id,
            IpPermissions=[{**ports, "UserIdGroupPairs": [source]}],
        )
        return group_id

    def _rules_naming(self, stack: Stack, group_id: str) -> list[str]:
        rules = self._ec2.describe_security_group_rules(
            Filters=[{"Name": "group-id", "Values": [stack.node_security_group_id]}]
        )["SecurityGroupRules"]
        return [
            rule["SecurityGroupRuleId"]
            for rule in rules
            if rule.get("ReferencedGroupInfo", {}).get("GroupId") == group_id
        ]

    def _interfaces_of(self, balancer: str) -> list[str]:
        found = self._ec2.describe_network_interfaces(
            Filters=[{"Name": "description", "Values": [f"ELB {balancer}"]}]
        )
        return [interface["NetworkInterfaceId"] for interface in found["NetworkInterfaces"]]
