"""The capacity providers of ECS's and Lambda's managed instances, which moto lacks."""

import json
from typing import Any

from moto.awslambda.responses import LambdaResponse
from moto.core.responses import ActionResult
from moto.ecs.responses import EC2ContainerServiceResponse

from simulator.server.wire import AwsError
from simulator.server.world import World


class Ecs(EC2ContainerServiceResponse):
    def __init__(self, world: World) -> None:
        super().__init__()
        self.world = world

    def _providers(self) -> list[dict[str, Any]]:
        cluster = self.ecs_backend._get_cluster(self._get_param("cluster"))
        return self.world.ecs_capacity.setdefault(cluster.arn, [])

    def create_capacity_provider(self) -> ActionResult:
        provider = {key: self._get_param(key) for key in ("name", "managedInstancesProvider")}
        self._providers().append(provider)
        return ActionResult({"capacityProvider": provider})

    def describe_capacity_providers(self) -> ActionResult:
        own = self._providers() if self._get_param("cluster") else []
        return ActionResult({"capacityProviders": [{"name": "FARGATE"}, *own]})


class Lambda(LambdaResponse):
    def __init__(self, world: World) -> None:
        super().__init__()
        self.world = world

    def _provider_arn(self, name: str) -> str:
        return f"arn:aws:lambda:{self.region}:{self.current_account}:capacity-provider:{name}"

    def create_capacity_provider(self) -> str:
        arn = self._provider_arn(self.json_body["CapacityProviderName"])
        provider = self.json_body | {"CapacityProviderArn": arn, "State": "Active"}
        self.world.lambda_capacity[arn] = provider
        return json.dumps({"CapacityProvider": provider})

    def get_capacity_provider(self) -> str:
        arn = self._provider_arn(self.path.rpartition("/")[2])
        if arn not in self.world.lambda_capacity:
            raise AwsError("ResourceNotFoundException", f"Capacity provider not found: {arn}", 404)
        return json.dumps({"CapacityProvider": self.world.lambda_capacity[arn]})

    def create_function(self) -> Any:
        if config := self.json_body.get("CapacityProviderConfig"):
            self.world.function_capacity[self.region, self.json_body["FunctionName"]] = config
        return super().create_function()

    def list_functions(self) -> str:
        listing = json.loads(super().list_functions())
        for function in listing["Functions"]:
            if config := self.world.function_capacity.get((self.region, function["FunctionName"])):
                function["CapacityProviderConfig"] = config
        return json.dumps(listing)
