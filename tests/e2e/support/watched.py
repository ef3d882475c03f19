"""A stack that `destroy` watches, without the seconds that hashicorp/aws costs at each step.

A watch takes a plan that deletes the cluster's security group. Here a `terraform_data` has that
group's id, and a wrapper shows it as an `aws_security_group`. The group itself stays in AWS.
"""

from typing import Any

from simulator import Stack

from .hcl import Expression, block, guard

SHOWS_THE_GROUP = """
case " $* " in
*" show "* | *" pull "*)
  output=$(real "$@") || exit
  printf '%s\\n' "$output" | sed s/terraform_data/aws_security_group/g ;;
*)
  real "$@"
esac
"""


def guarded_group(stack: Stack, **guard_arguments: Any) -> str:
    group = Expression("terraform_data.node")
    return "\n".join(
        [
            block('resource "terraform_data" "node"'),
            block("import", to=group, id=stack.node_security_group_id),
            guard(stack, depends_on=[group], **guard_arguments),
        ]
    )
