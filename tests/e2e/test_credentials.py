"""Whose credentials a guard uses, and by what route. Creating one opens a session and calls EC2."""

import base64
import hashlib
import json
import shlex
import sys

import pytest

from tests.e2e.support.hcl import GUARD, Block, Expression, block, guard
from tests.e2e.support.private_ca import PrivateCa
from tests.e2e.support.relay import FAR_FUTURE, Relay

SECRET = "never-print-this"
NO_KEYS = {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None, "AWS_SESSION_TOKEN": None}
NO_EXEMPTIONS = {"NO_PROXY": None, "no_proxy": None}
# A loopback address that, unlike 127.0.0.1, is sent through a proxy. No server here listens on it.
BEHIND_PROXY = "127.0.0.2"

# The first credentials last two seconds, and later ones an hour.
CREDENTIAL_PROCESS = """\
import json, pathlib, sys, time
counter = pathlib.Path(sys.argv[1])
run = int(counter.read_text()) + 1
counter.write_text(str(run))
expiry = time.gmtime(time.time() + (2 if run == 1 else 3600))
print(json.dumps({
    "Version": 1, "AccessKeyId": f"PROCESS{run}", "SecretAccessKey": "secret",
    "Expiration": time.strftime("%Y-%m-%dT%H:%M:%SZ", expiry),
}))
"""


def provider(**arguments):
    return block('provider "cleanup"', **arguments)


def role(name):
    return f"arn:aws:iam::123456789012:role/{name}"


def ec2_keys(aws):
    return {call.access_key for call in aws.calls().by_product() if call.service == "ec2"}


@pytest.fixture
def apply(terraform, stack):
    """Apply a guard under a provider block with these arguments."""

    def run(env=None, expect=0, **arguments):
        terraform.configure(provider(**arguments), guard(stack))
        result = terraform.apply(env=env, expect=expect)
        assert (GUARD in terraform.resources()) == (expect == 0)
        assert SECRET not in result.error_text + result.warning_text + result.stderr
        assert "bug in the provider" not in result.error_text
        return result

    return run


@pytest.fixture
def aws_config(sandbox):
    (sandbox.home / ".aws").mkdir()
    return sandbox.home / ".aws" / "config"


@pytest.fixture
def ca(tmp_path):
    return PrivateCa(tmp_path, "127.0.0.1", BEHIND_PROXY)


@pytest.fixture
def relay(aws, ca):
    with Relay(aws.endpoint, tunnel_tls=ca.server) as server:
        yield server


@pytest.fixture
def https_relay(aws, ca):
    with Relay(aws.endpoint, tls=ca.server) as server:
        yield server


def test_a_copied_aws_block_works(aws, apply):
    apply(
        env={"TF_LOG": "trace"},
        region=aws.region,
        access_key="BLOCK",
        secret_key=SECRET,
        max_retries=3,
        retry_mode="adaptive",
        s3_use_path_style=True,
        skip_credentials_validation=True,
        skip_metadata_api_check="true",
        skip_region_validation=True,
        skip_requesting_account_id=True,
        default_tags=Block(tags={"team": "platform"}),
        ignore_tags=Block(key_prefixes=["kubernetes.io/"]),
        endpoints=Block(dict.fromkeys(["ec2", "sts", "s3", "dynamodb"], aws.endpoint)),
    )

    assert ec2_keys(aws) == {"BLOCK"}


def test_chained_roles_are_assumed_in_order(aws, apply, relay):
    roles = [Block(role_arn=role("HUB"), external_id="ci"), Block(role_arn=role("SPOKE"))]

    apply(assume_role=roles, endpoints=Block(sts=relay.url))

    first, second = relay.named("AssumeRole")[:2]
    assert (first.access_key, first.params["ExternalId"]) == ("testing", "ci")
    assert (second.access_key, second.params["RoleArn"]) == ("HUB", role("SPOKE"))
    assert ec2_keys(aws) == {"SPOKE"}


@pytest.mark.parametrize("source", ["inline", "file", "environment"])
def test_a_web_identity(aws, apply, relay, tmp_path, source):
    token_file = tmp_path / "token"
    token_file.write_text(SECRET)
    arguments, env = {"endpoints": Block(sts=relay.url)}, {}
    if source == "environment":
        env = NO_KEYS | {
            "AWS_ROLE_ARN": role("OIDC"),
            "AWS_WEB_IDENTITY_TOKEN_FILE": str(token_file),
        }
    else:
        arguments["assume_role_with_web_identity"] = Block(
            role_arn=role("OIDC"),
            web_identity_token=SECRET if source == "inline" else None,
            web_identity_token_file=str(token_file) if source == "file" else None,
        )

    apply(env=env, **arguments)

    request = relay.named("AssumeRoleWithWebIdentity")[0]
    assert (request.access_key, request.params["WebIdentityToken"]) == (None, SECRET)
    assert ec2_keys(aws) == {"OIDC"}


@pytest.mark.parametrize(
    ("arguments", "env", "winner"),
    [({"profile": "dev"}, {}, "DEV"), ({}, {"AWS_PROFILE": "dev"}, "testing")],
    ids=["block", "variable"],
)
def test_only_the_blocks_profile_outranks_environment_keys(
    aws, apply, aws_config, arguments, env, winner
):
    aws_config.write_text(f"[profile dev]\naws_access_key_id=DEV\naws_secret_access_key={SECRET}")

    apply(env=env, **arguments)

    assert ec2_keys(aws) == {winner}


@pytest.mark.parametrize(
    ("arguments", "env"),
    [({"profile": "dve"}, {}), ({}, {"AWS_PROFILE": "dve"})],
    ids=["block", "variable"],
)
def test_a_mistyped_profile_is_never_another_identity(aws, apply, aws_config, arguments, env):
    aws_config.write_text(f"[default]\naws_access_key_id=OTHER\naws_secret_access_key={SECRET}")

    result = apply(env=env, expect=1, **arguments)

    assert '"dve"' in result.error_text
    assert aws.calls().by_product() == []


def test_process_credentials_are_renewed_as_they_expire(aws, apply, aws_config, tmp_path):
    script, counter = tmp_path / "credentials.py", tmp_path / "runs"
    script.write_text(CREDENTIAL_PROCESS)
    counter.write_text("0")
    command = shlex.join([sys.executable, str(script), str(counter)])
    aws_config.write_text(f"[profile vault]\ncredential_process = {command}")
    aws.configure(latency=1)  # the first credentials near their end during the first call

    apply(profile="vault")

    assert ec2_keys(aws) == {"PROCESS2"}
    assert counter.read_text() == "2"


def test_an_sso_profile(aws, apply, aws_config, relay):
    aws_config.write_text(
        "[profile work]\nsso_session = corp\nsso_account_id = 123456789012\nsso_role_name = Admin\n"
        f"[sso-session corp]\nsso_region = us-east-1\nsso_start_url = {relay.url}\n"
    )
    env = {"AWS_ENDPOINT_URL_SSO": relay.url, "AWS_ENDPOINT_URL_SSO_OIDC": relay.url}
    assert "aws sso login" in apply(env=env, expect=1, profile="work").error_text

    token = aws_config.parent / "sso" / "cache" / f"{hashlib.sha1(b'corp').hexdigest()}.json"
    token.parent.mkdir(parents=True)
    token.write_text(json.dumps({"accessToken": SECRET, "expiresAt": FAR_FUTURE}))
    token.chmod(0o600)
    apply(env=env, profile="work")

    assert relay.requests[0].params == {"role_name": "Admin", "account_id": "123456789012"}
    assert ec2_keys(aws) == {"SSO"}


def test_a_containers_role(aws, apply, relay):
    apply(env=NO_KEYS | {"AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{relay.url}/container"})

    assert ec2_keys(aws) == {"CONTAINER"}


@pytest.mark.parametrize("source", ["block", "variable"])
def test_a_proxy(apply, relay, source):
    endpoint = relay.url.replace("127.0.0.1", BEHIND_PROXY)
    proxy = relay.url.replace("//", f"//user:{SECRET}@")
    env = NO_EXEMPTIONS | {"AWS_ENDPOINT_URL": endpoint}

    if source == "block":
        apply(env=env, http_proxy=proxy)
    else:
        apply(env=env | {"HTTP_PROXY": proxy})

    request = relay.named("DescribeVpcs")[0]
    password = base64.b64encode(f"user:{SECRET}".encode()).decode()
    assert request.target.startswith(endpoint)
    assert request.headers["Proxy-Authorization"] == f"Basic {password}"


@pytest.mark.parametrize(
    ("variable", "arguments"),
    [
        ("HTTP_PROXY", {"no_proxy": BEHIND_PROXY}),
        ("HTTP_PROXY", {"http_proxy": ""}),
        ("ALL_PROXY", {}),
    ],
    ids=["no_proxy", "empty", "all_proxy"],
)
def test_a_proxy_that_does_not_apply_is_not_used(apply, relay, variable, arguments):
    endpoint = relay.url.replace("127.0.0.1", BEHIND_PROXY)
    env = NO_EXEMPTIONS | {"AWS_ENDPOINT_URL": endpoint, variable: relay.url}

    result = apply(env=env, expect=1, max_retries=0, **arguments)

    assert "GetCallerIdentity" in result.error_text
    assert relay.requests == []


def test_loopback_is_never_proxied(apply, relay):
    apply(env=NO_EXEMPTIONS, http_proxy=relay.url)

    assert relay.requests == []


@pytest.mark.parametrize("source", ["block", "variable", "profile"])
def test_a_private_ca(apply, aws_config, ca, https_relay, source):
    env = {"AWS_ENDPOINT_URL": https_relay.url}
    if source == "variable":
        env["AWS_CA_BUNDLE"] = str(ca.bundle)
    if source == "profile":
        aws_config.write_text(f"[default]\nca_bundle = {ca.bundle}")

    apply(env=env, custom_ca_bundle=str(ca.bundle) if source == "block" else None)

    assert https_relay.named("DescribeVpcs")


def test_an_unknown_ca_is_refused(apply, https_relay):
    result = apply(env={"AWS_ENDPOINT_URL": https_relay.url}, expect=1, max_retries=0)

    assert "certificate" in result.error_text
    assert https_relay.requests == []


@pytest.mark.parametrize("argument", ["https_proxy", "http_proxy"])
def test_a_proxy_and_a_private_ca_together(apply, ca, relay, argument):
    address = f"{BEHIND_PROXY}:{relay.server_port}"
    env = NO_EXEMPTIONS | {"AWS_ENDPOINT_URL": f"https://{address}"}

    apply(env=env, custom_ca_bundle=str(ca.bundle), **{argument: relay.url})

    assert (relay.requests[0].method, relay.requests[0].target) == ("CONNECT", address)
    assert relay.named("DescribeVpcs")


def test_a_bad_pem_is_a_diagnostic(apply, tmp_path):
    bundle = tmp_path / "bad.pem"
    bundle.write_text("-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n")

    assert "bad.pem" in apply(expect=1, custom_ca_bundle=str(bundle)).error_text


def test_a_bad_retry_setting_is_a_diagnostic(apply):
    assert "AWS_MAX_ATTEMPTS" in apply(env={"AWS_MAX_ATTEMPTS": "0"}, expect=1).error_text
    assert "max_retries" in apply(expect=1, max_retries=-1).error_text


def test_allowed_and_forbidden_accounts(aws, apply):
    other = "210987654321"
    for name, account in [
        ("allowed_account_ids", other),
        ("forbidden_account_ids", aws.account_id),
    ]:
        result = apply(expect=1, **{name: [account]})
        assert name in result.error_text
        assert aws.account_id in result.error_text
    assert ec2_keys(aws) == set()

    apply(allowed_account_ids=[other, aws.account_id])


def test_each_alias_has_its_own_identity(aws, stack, terraform):
    terraform.configure(
        provider(),
        provider(alias="second", access_key="SECOND", secret_key=SECRET),
        guard(stack),
        guard(stack, "other", provider=Expression("cleanup.second")),
    )

    terraform.apply("-target=cleanup_guard.other")
    assert ec2_keys(aws) == {"SECOND"}

    terraform.apply()
    assert ec2_keys(aws) == {"SECOND", "testing"}


def test_a_role_unknown_at_plan_is_assumed_at_apply(aws, stack, terraform, relay):
    late_role = Block(role_arn=Expression("terraform_data.role.output"))
    terraform.configure(
        block('resource "terraform_data" "role"', input=role("LATE")),
        provider(assume_role=late_role, endpoints=Block(sts=relay.url)),
        guard(stack),
    )

    terraform.plan()
    assert relay.requests == []
    assert aws.calls().by_product() == []

    terraform.apply_plan()
    assert ec2_keys(aws) == {"LATE"}
