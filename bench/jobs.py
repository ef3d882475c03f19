"""A job of any size for each of the product's interfaces. Each checks that it was done."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from bench.measure import BenchmarkError
from bench.rig import PRODUCT, PROVIDER, Cost, Rig
from bench.scenarios import FLEET, Scenario
from bench.state import SAMPLE, write_large_state
from bench.tools import REAP, scope_flags
from simulator import Stack
from simulator.marks import owned_by

_FOUND = 3
_APPLY = ("terraform", "apply", "-auto-approve")
_PLUGIN = {"required_providers": {"cleanup": {"source": PROVIDER}}}


@dataclass(frozen=True)
class Job:
    name: str
    usual_size: int
    unit: str
    run: Callable[[Rig, int], Cost]


def _leave(rig: Rig, stack: Stack, sets: int) -> set[str]:
    """Seed sets of 10 interfaces, a classic balancer and an ALB. Returns the interfaces' ids."""
    Scenario("", 0, classic_balancers=sets, application_balancers=sets).seed(rig.aws, stack)
    return {rig.aws.seed.cni_interface(stack) for _ in range(10 * sets)}


def _dead_names(rig: Rig, stack: Stack, count: int) -> set[str]:
    """Seed clusters that share the VPC, each with a group, an interface and a classic balancer."""
    seed, ids = rig.aws.seed, set()
    for index in range(count):
        name = f"ci-{index}"
        group_id = seed.security_group(stack, f"{name}-node", tags=owned_by(name))
        dead = replace(stack, cluster_name=name, node_security_group_id=group_id)
        ids |= {seed.cni_interface(dead), seed.classic_balancer(dead).id}
    return ids


@contextmanager
def _cleared(rig: Rig) -> Iterator[None]:
    """All that is seeded inside must be removed, and nothing else."""
    before = rig.aws.remaining().keys()
    yield
    if wrong := before ^ rig.aws.remaining().keys():
        raise BenchmarkError(f"left or wrongly removed: {sorted(wrong)}")


def _listing(rig: Rig, ids: Iterable[str], *command: str, expect: int = 0) -> Cost:
    cost = rig.run(*command, expect=expect)
    if missing := [each for each in ids if each not in rig.output]:
        raise BenchmarkError(
            f"`{' '.join(command)}` did not list {len(missing)}: {missing[0]}, ..."
        )
    return cost


def _scan(rig: Rig, ids: set[str], *flags: str) -> Cost:
    return _listing(rig, ids, PRODUCT, "scan", "--json", *flags, expect=_FOUND if ids else 0)


def _selectors(stack: Stack) -> dict[str, object]:
    return {"vpc_id": stack.vpc_id, "security_group_ids": [stack.node_security_group_id]}


def _resource(kind: str, name: str, instance: object) -> dict[str, object]:
    """An entry of state."""
    provider = f'provider["registry.terraform.io/hashicorp/{kind.partition("_")[0]}"]'
    return {
        "mode": "managed",
        "type": kind,
        "name": name,
        "provider": provider,
        "instances": [instance],
    }


def _guard(rig: Rig, size: int) -> Cost:
    stack = rig.aws.seed.stack()
    rig.configure(terraform=_PLUGIN, resource={"cleanup_guard": {"eks": _selectors(stack)}})
    rig.run(*_APPLY)
    rig.run("terraform", "plan", "-destroy", "-out=plan")
    with _cleared(rig):
        _leave(rig, stack, size)
        return rig.run(*_APPLY, "plan")


def _data_source(rig: Rig, size: int) -> Cost:
    stack = rig.aws.seed.stack()
    rig.configure(
        terraform=_PLUGIN,
        data={"cleanup_leftovers": {"eks": _selectors(stack)}},
        output={"ids": {"value": "${data.cleanup_leftovers.eks.removable_ids}"}},
    )
    return _listing(rig, _leave(rig, stack, size), "terraform", "plan")


def _scan_cluster(rig: Rig, size: int) -> Cost:
    stack = rig.aws.seed.stack()
    return _scan(rig, _leave(rig, stack, size), *scope_flags(stack))


def _scan_vpc(rig: Rig, size: int) -> Cost:
    stack = rig.aws.seed.stack()
    return _scan(rig, _dead_names(rig, stack, size), "--vpc-id", stack.vpc_id)


def _scan_all_vpcs(rig: Rig, size: int) -> Cost:
    ids = {
        rig.aws.seed.classic_balancer(stack, service=f"default/web-{index}").id
        for stack in replace(FLEET, clusters=size).stacks(rig.aws)
        for index in range(10)
    }
    return _scan(rig, ids, "--all")


def _scan_all_names(rig: Rig, size: int) -> Cost:
    return _scan(rig, _dead_names(rig, rig.aws.seed.stack(), size), "--all")


def _sweep(rig: Rig, size: int) -> Cost:
    stack = rig.aws.seed.stack()
    with _cleared(rig):
        _leave(rig, stack, size)
        return rig.run(PRODUCT, "sweep", "--yes", *scope_flags(stack))


def _explain_groups(rig: Rig, size: int) -> Cost:
    stack = rig.aws.seed.stack()
    ids = [rig.aws.seed.security_group(stack, f"app-{index}") for index in range(size)]
    return _listing(rig, ids, PRODUCT, "explain", "--json", stack.vpc_id)


def _explain_names(rig: Rig, size: int) -> Cost:
    stack = rig.aws.seed.stack()
    return _listing(rig, _dead_names(rig, stack, size), PRODUCT, "explain", "--json", stack.vpc_id)


def _destroy(rig: Rig, size: int) -> Cost:
    """hashicorp/aws deletes the node security group. The plan has 10 more resources a set."""
    network = rig.aws.seed.stack()
    rig.configure(resource={"terraform_data": {"each": {"count": 1 + 10 * size}}})
    rig.run(*_APPLY)
    with _cleared(rig):
        group_id = rig.aws.seed.security_group(network, "nodes", owned_by(network.cluster_name))
        stack = replace(network, node_security_group_id=group_id)
        path = rig.folder / "terraform.tfstate"
        state = json.loads(path.read_text())
        group = {"schema_version": 1, "attributes": {"id": group_id, "vpc_id": stack.vpc_id}}
        state["resources"].append(_resource("aws_security_group", "nodes", group))
        path.write_text(json.dumps(state))
        rig.run("terraform", "init")
        _leave(rig, stack, size)
        return rig.run(PRODUCT, "destroy", "--yes", *scope_flags(stack))


def _reap(rig: Rig, size: int) -> Cost:
    stacks = replace(FLEET, clusters=size).stacks(rig.aws)
    with _cleared(rig):
        for stack in stacks:
            FLEET.seed(rig.aws, stack)
        return rig.run(PRODUCT, *REAP)


def _reap_names(rig: Rig, size: int) -> Cost:
    ids = _dead_names(rig, rig.aws.seed.stack(), size)
    cost = rig.run(PRODUCT, *REAP)
    if left := ids & rig.aws.remaining().keys():
        raise BenchmarkError(f"left: {sorted(left)}")
    return cost


def _state_check(rig: Rig, size: int) -> Cost:
    write_large_state(rig.folder / "large.tfstate", size * 1_000_000)
    # The sample has a cluster and no guard.
    return rig.run(PRODUCT, "state", "check", "--state", "large.tfstate", expect=_FOUND)


def _state_prune(rig: Rig, size: int) -> Cost:
    state = json.loads(SAMPLE.read_text())
    release = {"attributes": {}, "dependencies": ["module.eks.aws_eks_cluster.this"]}
    # With none, it would not ask AWS, and idle would be another job.
    names = [f"app_{index}" for index in range(max(size, 1))]
    state["resources"] += [_resource("helm_release", name, release) for name in names]
    vpc_id = rig.aws.seed.stack().vpc_id
    path = rig.folder / "terraform.tfstate"
    path.write_text(json.dumps(state).replace(state["outputs"]["vpc_id"]["value"], vpc_id))
    cost = rig.run(PRODUCT, "state", "prune", "--yes")
    if "helm_release" in path.read_text():
        raise BenchmarkError("`state prune` left a release in state")
    return cost


SET = "A set is 10 interfaces, a classic balancer and an ALB."
JOBS = [
    Job("guard", 1, "sets", _guard),
    Job("data-source", 3, "sets", _data_source),
    Job("scan", 3, "sets", _scan_cluster),
    Job("scan-vpc", 4, "dead names in one VPC", _scan_vpc),
    Job("scan-all-vpcs", 20, "VPCs of 10 balancers", _scan_all_vpcs),
    Job("scan-all-names", 10, "dead names in one VPC", _scan_all_names),
    Job("sweep", 1, "sets", _sweep),
    Job("explain-groups", 100, "groups", _explain_groups),
    Job("explain-names", 4, "dead names in one VPC", _explain_names),
    Job("destroy", 1, "sets", _destroy),
    Job("reap", 3, "clusters", _reap),
    Job("reap-names", 4, "dead names in one VPC", _reap_names),
    Job("state-check", 10, "MB of state", _state_check),
    Job("state-prune", 200, "Helm releases", _state_prune),
]
