"""Makes what Terraform and Kubernetes controllers make, with the marks that they leave."""

from simulator.seed.balancers import Balancer, BalancerSeeder
from simulator.seed.network import Stack
from simulator.seed.nodes import Cluster, NodeGroup, NodeSeeder

__all__ = ["Balancer", "Cluster", "NodeGroup", "Seeder", "Stack"]


class Seeder(BalancerSeeder, NodeSeeder):
    """Every helper in one place."""
