"""What clusters left behind, and the least time in which AWS lets it be removed."""

import math
from collections import Counter
from dataclasses import dataclass, replace

from simulator import Call, Settings, Simulator, Stack
from simulator.limits import Limit, limits_of

SETTINGS = Settings(latency=0.05, rate_limits=True, balancer_interface_linger=3)
_TAGGED_PER_CALL = 20


@dataclass(frozen=True)
class Scenario:
    name: str
    interfaces: int
    classic_balancers: int
    application_balancers: int
    target_groups_each: int = 1
    #: Each has a VPC of its own, and all of the above.
    clusters: int = 1
    #: The names of tools that sit this one out.
    without: tuple[str, ...] = ()

    def stacks(self, aws: Simulator) -> list[Stack]:
        return [aws.seed.stack(f"ci-{index}") for index in range(self.clusters)]

    def seed(self, aws: Simulator, stack: Stack) -> None:
        for _ in range(self.interfaces):
            aws.seed.cni_interface(stack)
        for index in range(self.classic_balancers):
            aws.seed.classic_balancer(stack, service=f"default/web-{index}")
        for index in range(self.application_balancers):
            aws.seed.controller_balancer(
                stack, name=f"default/shop-{index}", target_groups=self.target_groups_each
            )

    def floor(self, settings: Settings) -> float:
        """The longer of AWS's own delays and the wait for its slowest token bucket."""
        tokens: Counter[Limit] = Counter()
        for (service, action), count in (self._safety_reads() | self._unavoidable_writes()).items():
            for limit in limits_of(Call(0, service, action, {}, "", "")):
                tokens[limit] += count * self.clusters
        for limit in limits_of(Call(0, "elbv2", "DescribeTags", {}, "", "")):
            tokens[limit] += self._tag_reads
        refills = [(count - limit.burst) / limit.per_second for limit, count in tokens.items()]
        delay = settings.balancer_interface_linger if self._balancers else 0
        return max([delay, *refills])

    @property
    def _balancers(self) -> int:
        return self.classic_balancers + self.application_balancers

    @property
    def _target_groups(self) -> int:
        return self.application_balancers * self.target_groups_each

    @property
    def _tag_reads(self) -> int:
        """One call can serve several clusters."""
        tagged = self.clusters * (self.application_balancers + self._target_groups)
        return math.ceil(tagged / _TAGGED_PER_CALL)

    def _safety_reads(self) -> dict[tuple[str, str], int]:
        """Those that grow with the application balancers. Writes share a bucket with them."""
        return {
            ("elbv2", "DescribeLoadBalancerAttributes"): self.application_balancers,
            ("elbv2", "DescribeTargetGroups"): self.application_balancers,
            # Once before its balancer goes, and once before the group itself does.
            ("elbv2", "DescribeTargetHealth"): 2 * self._target_groups,
        }

    def _unavoidable_writes(self) -> dict[tuple[str, str], int]:
        shared_backend_groups = min(self.application_balancers, 1)
        return {
            ("ec2", "DeleteNetworkInterface"): self.interfaces,
            ("ec2", "DeleteSecurityGroup"): self._balancers + shared_backend_groups,
            # Every rule is in the node security group, so one call can revoke them all.
            ("ec2", "RevokeSecurityGroupIngress"): min(self._balancers, 1),
            ("elb", "DeleteLoadBalancer"): self.classic_balancers,
            ("elbv2", "DeleteLoadBalancer"): self.application_balancers,
            ("elbv2", "DeleteTargetGroup"): self._target_groups,
        }


SMALL = Scenario("small", interfaces=4, classic_balancers=1, application_balancers=1)
LARGE = Scenario("large", interfaces=300, classic_balancers=20, application_balancers=20)
INGRESSES = Scenario(
    "ingresses",
    interfaces=0,
    classic_balancers=0,
    application_balancers=20,
    target_groups_each=25,
    without=("script",),
)
FLEET = replace(SMALL, name="fleet", clusters=30, without=("script",))
NOTHING_LEFT = Scenario("nothing left", interfaces=0, classic_balancers=0, application_balancers=0)
