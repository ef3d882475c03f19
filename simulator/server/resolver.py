"""Route 53 Resolver: an endpoint has interfaces that only Resolver may remove."""

import json

from moto.route53resolver.responses import Route53ResolverResponse

from simulator.server import interfaces
from simulator.server.world import World


class Resolver(Route53ResolverResponse):
    def __init__(self, world: World) -> None:
        super().__init__()
        self.world = world

    def create_resolver_endpoint(self) -> str:
        body = super().create_resolver_endpoint()
        endpoint_id = json.loads(body)["ResolverEndpoint"]["Id"]
        endpoint = self.route53resolver_backend.resolver_endpoints[endpoint_id]
        for interface_id in endpoint.eni_ids:
            interface = interfaces.find(endpoint.ec2_backend, interface_id)
            interfaces.hand_to_service(self.world, interface, interfaces.managed("interface"))
        return body
