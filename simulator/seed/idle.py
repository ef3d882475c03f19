"""What is set to use a network, and has no interface in it. Each method returns its name."""

import io
import json
import zipfile
from typing import Any

from simulator.seed.network import NetworkSeeder, Stack
from simulator.settings import ACCOUNT_ID, OTHER_ACCOUNT_ID

_ANY_ROLE = f"arn:aws:iam::{ACCOUNT_ID}:role/jobs"


class IdleSeeder(NetworkSeeder):
    def shared_subnet(self, stack: Stack, name: str = "to-team-b") -> str:
        arn = f"arn:aws:ec2:{self._region}:{ACCOUNT_ID}:subnet/{stack.subnet_ids[0]}"
        self._client("ram").create_resource_share(
            name=name, resourceArns=[arn], principals=[OTHER_ACCOUNT_ID]
        )
        return name

    def lattice_association(self, stack: Stack) -> str:
        lattice = self._client("vpc-lattice")
        network = lattice.create_service_network(name=f"mesh-{stack.vpc_id}")
        made = lattice.create_service_network_vpc_association(
            serviceNetworkIdentifier=network["id"], vpcIdentifier=stack.vpc_id
        )
        return str(made["id"])

    def idle_function(self, stack: Stack, name: str = "yearly-report") -> str:
        self._function(
            name, VpcConfig={"SubnetIds": list(stack.subnet_ids), "SecurityGroupIds": []}
        )
        return name

    def idle_function_capacity(self, stack: Stack, name: str = "lambda-pool") -> str:
        """With a function that runs on it."""
        made = self._client("lambda").create_capacity_provider(
            CapacityProviderName=name,
            VpcConfig={"SubnetIds": list(stack.subnet_ids), "SecurityGroupIds": []},
            PermissionsConfig={"CapacityProviderOperatorRoleArn": _ANY_ROLE},
        )
        provider = {"CapacityProviderArn": made["CapacityProvider"]["CapacityProviderArn"]}
        self._function(
            f"on-{stack.vpc_id}",
            CapacityProviderConfig={"LambdaManagedInstancesCapacityProviderConfig": provider},
        )
        return name

    def idle_batch_environment(self, stack: Stack, name: str = "render-farm") -> str:
        self._client("batch").create_compute_environment(
            computeEnvironmentName=name,
            type="MANAGED",
            serviceRole=self._role(name, "batch"),
            computeResources={
                "type": "FARGATE",
                "maxvCpus": 4,
                "subnets": list(stack.subnet_ids),
                "securityGroupIds": [stack.node_security_group_id],
            },
        )
        return name

    def idle_build_project(self, stack: Stack, name: str = "migrations") -> str:
        self._client("codebuild").create_project(
            name=name,
            source={"type": "S3", "location": "sources/main.zip"},
            artifacts={"type": "NO_ARTIFACTS"},
            environment={
                "type": "LINUX_CONTAINER",
                "image": name,
                "computeType": "BUILD_GENERAL1_SMALL",
            },
            serviceRole=f"arn:aws:iam::{ACCOUNT_ID}:role/service-role/{name}",
            vpcConfig={
                "vpcId": stack.vpc_id,
                "subnets": list(stack.subnet_ids),
                "securityGroupIds": [stack.node_security_group_id],
            },
        )
        return name

    def idle_ecs_service(self, stack: Stack, name: str = "night-shift") -> str:
        network = {
            "subnets": list(stack.subnet_ids),
            "securityGroups": [stack.node_security_group_id],
        }
        self._client("ecs").create_service(
            cluster=self._ecs_cluster(name),
            serviceName=name,
            taskDefinition=self._task_definition(name),
            desiredCount=0,
            networkConfiguration={"awsvpcConfiguration": network},
        )
        return name

    def idle_ecs_capacity(self, stack: Stack, name: str = "ecs-pool") -> str:
        template = {
            "ec2InstanceProfileArn": f"arn:aws:iam::{ACCOUNT_ID}:instance-profile/{name}",
            "networkConfiguration": {"subnets": list(stack.subnet_ids)},
        }
        self._client("ecs").create_capacity_provider(
            name=name,
            cluster=self._ecs_cluster(name),
            managedInstancesProvider={
                "infrastructureRoleArn": _ANY_ROLE,
                "instanceLaunchTemplate": template,
            },
        )
        return name

    def task_of_rule(self, stack: Stack, name: str = "on-upload") -> str:
        """On a bus of its own."""
        events, bus = self._client("events"), f"for-{stack.vpc_id}"
        events.create_event_bus(Name=bus)
        events.put_rule(Name=name, EventBusName=bus, EventPattern='{"source": ["uploads"]}')
        events.put_targets(
            Rule=name, EventBusName=bus, Targets=[self._task(stack, name) | {"Id": "1"}]
        )
        return name

    def scheduled_task(self, stack: Stack, name: str = "month-end") -> str:
        return self._schedule(name, self._task(stack, name))

    def scheduled_run_task_call(self, stack: Stack, name: str = "year-end") -> str:
        request = {
            "Cluster": self._ecs_cluster(name),
            "TaskDefinition": self._task_definition(name),
            "NetworkConfiguration": {"AwsvpcConfiguration": {"Subnets": list(stack.subnet_ids)}},
        }
        call = "arn:aws:scheduler:::aws-sdk:ecs:runTask"
        return self._schedule(
            name, {"Arn": call, "RoleArn": _ANY_ROLE, "Input": json.dumps(request)}
        )

    def _role(self, name: str, service: str) -> str:
        trust = {"Effect": "Allow", "Principal": {"Service": f"{service}.amazonaws.com"}}
        policy = {"Version": "2012-10-17", "Statement": [trust | {"Action": "sts:AssumeRole"}]}
        role = self._client("iam").create_role(
            RoleName=name, AssumeRolePolicyDocument=json.dumps(policy)
        )
        return str(role["Role"]["Arn"])

    def _function(self, name: str, **settings: Any) -> None:
        code = io.BytesIO()
        with zipfile.ZipFile(code, "w") as archive:
            archive.writestr("main.py", "")
        self._client("lambda").create_function(
            FunctionName=name,
            Runtime="python3.12",
            Handler="main.run",
            Role=self._role(name, "lambda"),
            Code={"ZipFile": code.getvalue()},
            **settings,
        )

    def _ecs_cluster(self, name: str) -> str:
        made = self._client("ecs").create_cluster(clusterName=f"for-{name}")
        return str(made["cluster"]["clusterArn"])

    def _task_definition(self, name: str) -> str:
        container = {"name": name, "image": name, "memory": 512}
        made = self._client("ecs").register_task_definition(
            family=name, networkMode="awsvpc", containerDefinitions=[container]
        )
        return str(made["taskDefinition"]["taskDefinitionArn"])

    def _task(self, stack: Stack, name: str) -> dict[str, Any]:
        """As a target of EventBridge's."""
        network = {"awsvpcConfiguration": {"Subnets": list(stack.subnet_ids)}}
        task = {"TaskDefinitionArn": self._task_definition(name), "NetworkConfiguration": network}
        return {"Arn": self._ecs_cluster(name), "RoleArn": _ANY_ROLE, "EcsParameters": task}

    def _schedule(self, name: str, target: dict[str, Any]) -> str:
        self._client("scheduler").create_schedule(
            Name=name,
            ScheduleExpression="rate(30 days)",
            FlexibleTimeWindow={"Mode": "OFF"},
            Target=target,
        )
        return name
