"""What is set to use a network, and has no interface in it."""

import io
import json
import zipfile

from simulator.seed.network import NetworkSeeder, Stack
from simulator.settings import ACCOUNT_ID, OTHER_ACCOUNT_ID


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
        trust = {"Effect": "Allow", "Principal": {"Service": "lambda.amazonaws.com"}}
        policy = {"Version": "2012-10-17", "Statement": [trust | {"Action": "sts:AssumeRole"}]}
        role = self._client("iam").create_role(
            RoleName=name, AssumeRolePolicyDocument=json.dumps(policy)
        )
        code = io.BytesIO()
        with zipfile.ZipFile(code, "w") as archive:
            archive.writestr("main.py", "")
        self._client("lambda").create_function(
            FunctionName=name,
            Runtime="python3.12",
            Handler="main.run",
            Role=role["Role"]["Arn"],
            Code={"ZipFile": code.getvalue()},
            VpcConfig={"SubnetIds": list(stack.subnet_ids), "SecurityGroupIds": []},
        )
        return name

    def idle_ecs_service(self, stack: Stack, name: str = "night-shift") -> str:
        ecs = self._client("ecs")
        ecs.create_cluster(clusterName="batch")
        container = {"name": name, "image": name, "memory": 512}
        ecs.register_task_definition(
            family=name, networkMode="awsvpc", containerDefinitions=[container]
        )
        network = {
            "subnets": list(stack.subnet_ids),
            "securityGroups": [stack.node_security_group_id],
        }
        ecs.create_service(
            cluster="batch",
            serviceName=name,
            taskDefinition=name,
            desiredCount=0,
            networkConfiguration={"awsvpcConfiguration": network},
        )
        return name
