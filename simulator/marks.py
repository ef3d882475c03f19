"""Marks that both the seeded controllers and the simulated EKS write."""

from datetime import UTC, datetime, timedelta

Tags = dict[str, str]


def owned_by(cluster_name: str) -> Tags:
    return {f"kubernetes.io/cluster/{cluster_name}": "owned"}


def cni_description(instance_id: str) -> str:
    return f"aws-K8S-{instance_id}"


def cni_node_tags(instance_id: str, age: float = 0) -> Tags:
    """What the VPC CNI writes on an interface that it made `age` seconds ago."""
    created = datetime.now(UTC) - timedelta(seconds=age)
    return {
        "node.k8s.amazonaws.com/instance_id": instance_id,
        "node.k8s.amazonaws.com/createdAt": created.strftime("%Y-%m-%dT%H:%M:%SZ"),
    }


def cni_cluster_tags(cluster_name: str) -> Tags:
    """What the VPC CNI adds when it was told its cluster's name."""
    return {"cluster.k8s.amazonaws.com/name": cluster_name, "eks:eni:owner": "amazon-vpc-cni"}


def tag_list(tags: Tags) -> list[dict[str, str]]:
    return [{"Key": key, "Value": value} for key, value in tags.items()]
