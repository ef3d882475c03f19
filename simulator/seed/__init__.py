"""Makes what Terraform and Kubernetes controllers make, with the marks that they leave."""

from simulator.seed.balancers import Balancer, BalancerSeeder
from simulator.seed.bystanders import BystanderSeeder, DatabaseGroup, Endpoint
from simulator.seed.holders import Holder, HolderSeeder, MountTarget
from simulator.seed.idle import IdleSeeder
from simulator.seed.network import Stack
from simulator.seed.nodes import Cluster, NodeGroup, NodeSeeder

__all__ = [
    "Balancer",
    "Cluster",
    "DatabaseGroup",
    "Endpoint",
    "Holder",
    "MountTarget",
    "NodeGroup",
    "Seeder",
    "Stack",
]


class Seeder(BalancerSeeder, BystanderSeeder, HolderSeeder, IdleSeeder, NodeSeeder):
    """Every helper in one place."""
