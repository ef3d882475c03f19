"""`install`, with no CLI configuration to help."""

import pytest

from tests.e2e.support.hcl import GUARD, guard


@pytest.mark.parametrize("cli", ["terraform-1.3", "terraform", "tofu"])
def test_the_installed_provider_is_found_in_the_home_folder(aws, stack, sandbox, terraform):
    del sandbox.env["TF_CLI_CONFIG_FILE"]

    sandbox.cleanup("install")

    installed = ".terraform.d/plugins/terraform.local/local/cleanup/*/*/terraform-provider-cleanup*"
    assert len(list(sandbox.home.glob(installed))) == 1
    terraform.configure(guard(stack))
    terraform.apply()
    assert GUARD in terraform.resources()
    leaked = aws.seed.cni_interface(stack)
    terraform.destroy()
    assert leaked not in aws.remaining()
