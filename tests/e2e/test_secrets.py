"""A secret is planted in each place that one can come from, and shows in nothing that we write."""

import json
from dataclasses import replace

import pytest

from tests.e2e.support.hcl import Block, Expression, block
from tests.e2e.support.policy import WHOLE_ACCOUNT_LISTINGS
from tests.e2e.support.printed import sweep_commands
from tests.e2e.support.relay import ROLE_SECRET_KEY, ROLE_TOKEN, Relay
from tests.e2e.support.states import add_resource, saved_state, write_state
from tests.e2e.support.sweeps import scope_flags
from tests.e2e.support.watched import SHOWS_THE_GROUP, guarded_group
from tests.e2e.support.wrappers import wrap

ROLE = "arn:aws:iam::123456789012:role/deploy"
NO_KEYS = {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}


class Hunt:
    """Runs commands, and notes each place where a planted secret shows."""

    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.sources = {}
        self.leaks = {}

    def plant(self, source, secret=None):
        """Short and with no space, so that no line is broken in the middle of it."""
        secret = secret or f"hush{len(self.sources):02}x"
        self.sources[secret] = source
        return secret

    def run(self, command, *arguments, env=None, files=(), **options):
        """`files` are what it may write besides its summary and report."""
        summary, report = (self.sandbox.root / name for name in ("summary.md", "report.json"))
        flags = ["--report-path", report] if command in ("destroy", "sweep") else []
        env = {"GITHUB_STEP_SUMMARY": str(summary), **(env or {})}
        words = [*command.split(), "--verbose", *flags, *arguments]
        result = self.sandbox.cleanup(*words, env=env, **options)

        texts = {"stdout": result.stdout, "stderr": result.stderr}
        for path in (summary, report, *files):
            if path.exists():
                texts[path.name] = path.read_text()
                path.unlink()
        for secret, source in self.sources.items():
            for place, text in texts.items():
                if secret in text:
                    self.leaks.setdefault(source, set()).add(f"{place} of {command}")
        return result

    def run_both_ways(self, command, *arguments, **options):
        self.run(command, *arguments, **options)
        return self.run(command, "--json", *arguments, **options)


@pytest.fixture
def whole_listings():
    return WHOLE_ACCOUNT_LISTINGS


@pytest.fixture
def hunt(sandbox):
    return Hunt(sandbox)


def in_the_configuration(hunt, aws, terraform):
    """A live cluster uses the name, so its balancer is left, and a `sweep` command is printed."""
    stack = aws.seed.stack("green")
    group_id = aws.seed.security_group(stack, "blue-node")
    blue = replace(stack, cluster_name="blue", node_security_group_id=group_id)
    _, nodes = aws.seed.live_cluster(blue)
    balancer = aws.seed.controller_balancer(replace(blue, cluster_name="green"))
    aws.seed.instance_target(balancer, nodes.instance_ids[0])

    external_id = hunt.plant("a provider's external_id")
    values = {"external_id": external_id, "password": hunt.plant("a sensitive variable")}
    variables = [f"-var={name}={value}" for name, value in values.items()]
    role = Block(role_arn=ROLE, external_id=Expression("var.external_id"))
    terraform.configure(
        *(block(f'variable "{name}"', sensitive=True) for name in values),
        block('output "password"', value=Expression("var.password"), sensitive=True),
        block('provider "cleanup"', assume_role=role),
        guarded_group(stack, teardown_wait="2s", report_path="guard.json"),
    )
    options = {"cwd": terraform.directory, "files": [terraform.directory / "guard.json"]}

    # With no watch the guard prints it, and with one the command does.
    terraform.apply(*variables)
    unwatched = hunt.run("destroy", "--yes", *variables, **options)
    terraform.apply(*variables)
    wrap(terraform, SHOWS_THE_GROUP)
    watched = hunt.run("destroy", "--json", "--yes", *variables, **options)

    assert sweep_commands(unwatched) != []
    assert sweep_commands(watched) != []
    assert watched.json()["scopes"] != []
    asked = aws.calls().by_product().named("AssumeRole")
    assert {call.params["ExternalId"] for call in asked} == {external_id}


def in_flags(hunt, stack, terraform):
    identity = ["--role-arn", ROLE, "--external-id", hunt.plant("--external-id")]
    hunt.run_both_ways("scan", *scope_flags(stack), *identity, expect=3)
    limited = ["--yes", "--max-deletions", "1", *scope_flags(stack)]
    hunt.run("sweep", *limited, *identity, expect=3)
    hunt.run_both_ways("scan", "--all", *identity, expect=3)
    plan = hunt.sandbox.root / "plan.json"
    hunt.run("reap", "--out", plan, "--older-than", "0s", *identity, files=[plan], expect=None)

    def refused(*arguments, **options):
        options = {"cwd": terraform.directory, "expect": None, **options}
        assert hunt.run("destroy", "--yes", *arguments, **options).returncode != 0

    for start in ("", "-", "--"):
        word = start + hunt.plant(f"`-var password=two {start}words`")
        refused("-var", "password=two", word)
    word = hunt.plant("`-var password=two words` after `--`")
    refused("--", "-var", "password=two", word)
    word = hunt.plant("`-var password=two words` in TF_CLI_ARGS")
    refused(env={"TF_CLI_ARGS": f"-var password=two {word}"})
    word = hunt.plant("an unclosed quote in TF_CLI_ARGS")
    refused(env={"TF_CLI_ARGS": f"-var 'password={word}"})
    refused("--role-arn", ROLE, "--external-id", "two", hunt.plant("`--external-id two words`"))
    refused("--role-arn", ROLE, f"--externalid={hunt.plant('a mistyped --external-id')}")
    hunt.run("scan", f"-var=password={hunt.plant('-var, given to scan')}", expect=2)
    hunt.run("scan", f"--var=password={hunt.plant('--var, given to scan')}", expect=2)


def in_errors_of_aws(hunt, aws, stack):
    """A refused signature quotes the request's headers, and a refused parameter its value."""

    def quoting(action, *secrets, code="SignatureDoesNotMatch", flags=(), env=None, expect=1):
        refusal = (code, f"It should have been '{' '.join(secrets)}'")
        with Relay(aws.endpoint) as relay:
            relay.refusal = lambda it: refusal if it.params.get("Action") == action else None
            env = {"AWS_ENDPOINT_URL": relay.url, **(env or {})}
            hunt.run(
                "sweep", "--json", "--yes", *scope_flags(stack), *flags, env=env, expect=expect
            )
            assert relay.named(action)

    keys = {
        "AWS_SECRET_ACCESS_KEY": hunt.plant("the secret key, in an error"),
        "AWS_SESSION_TOKEN": hunt.plant("the session token, in an error"),
    }
    for action in ("GetCallerIdentity", "DescribeNetworkInterfaces", "DeleteNetworkInterface"):
        quoting(action, *keys.values(), env=keys)
    # The report quotes a failed read that it can do without. The limit keeps the leftovers.
    limit = ["--max-deletions", "1"]
    quoting(
        "DescribeLaunchTemplates",
        *keys.values(),
        code="AccessDenied",
        flags=limit,
        env=keys,
        expect=3,
    )

    role = ["--role-arn", ROLE]
    hunt.plant("a role's secret key, in an error", ROLE_SECRET_KEY)
    hunt.plant("a role's session token, in an error", ROLE_TOKEN)
    quoting("DeleteNetworkInterface", ROLE_SECRET_KEY, ROLE_TOKEN, flags=role)

    external_id = hunt.plant("the external id, in an error")
    quoting("AssumeRole", external_id, flags=[*role, "--external-id", external_id])

    token, token_file = hunt.plant("a web identity token, in an error"), hunt.sandbox.root / "token"
    token_file.write_text(token)
    env = NO_KEYS | {"AWS_ROLE_ARN": ROLE, "AWS_WEB_IDENTITY_TOKEN_FILE": str(token_file)}
    quoting("AssumeRoleWithWebIdentity", token, env=env)


def in_urls(hunt, aws, stack):
    def scan(**env):
        hunt.run("scan", *scope_flags(stack), env={"AWS_MAX_ATTEMPTS": "1", **env}, expect=1)

    def with_password(url, source):
        return url.replace("//", f"//user:{hunt.plant(source)}@")

    # Unlike 127.0.0.1, the endpoint's address is sent through a proxy.
    with Relay(aws.endpoint) as proxy, Relay(aws.endpoint, host="127.0.0.2") as endpoint:
        proxy.refusal = endpoint.refusal = lambda _: ("AccessDenied", "Not from here")
        proxied = {"AWS_ENDPOINT_URL": endpoint.url, "NO_PROXY": None, "no_proxy": None}
        url = with_password(proxy.url, "a proxy's password")
        scan(HTTP_PROXY=url, **proxied)
        scan(HTTP_PROXY=url.replace("http", "ftp"), **proxied)
        assert proxy.requests != []

        url = with_password(endpoint.url, "an endpoint's password")
        scan(AWS_ENDPOINT_URL=url)
        scan(AWS_ENDPOINT_URL=url.replace("http", "ftp"))
        assert endpoint.requests != []


def in_profiles(hunt, stack):
    def scan(text, expect=1):
        config = hunt.sandbox.root / "config"
        config.write_text(f"[profile ci]\n{text}\n")
        env = NO_KEYS | {"AWS_CONFIG_FILE": str(config)}
        hunt.run("scan", *scope_flags(stack), "--profile", "ci", env=env, expect=expect)

    def process(script):
        path = hunt.sandbox.root / "credentials.sh"
        path.write_text(script)
        return f"credential_process = sh {path}"

    keys = f"aws_access_key_id = KEY\naws_secret_access_key = {hunt.plant('a profile key')}"
    role = f"role_arn = {ROLE}\nexternal_id = {hunt.plant('a profile external_id')}"
    scan(f"{role}\nsource_profile = keys\n[profile keys]\n{keys}", expect=3)
    scan(f"aws_access_key_id = KEY\naws_secret_access_key {hunt.plant('a line with no =')}")
    scan(f"credential_process = false --token {hunt.plant('an argument of credential_process')}")
    scan(process(f"echo {hunt.plant('what a credential_process prints in place of JSON')}"))
    scan(process(f"set -x; false {hunt.plant('what a credential_process traces on stderr')}"))
    secret = hunt.plant("what a credential_process prints in the wrong field")
    scan(process(f"echo '{json.dumps({'Version': secret})}'"))


def in_state(hunt, stack):
    state = saved_state("failed-destroy.tfstate", stack)
    add_resource(state, "aws_db_instance", "aws", id="db", password=hunt.plant("an attribute"))
    add_resource(state, "helm_release", "helm", id="app", values=[hunt.plant("Helm's values")])
    secret = hunt.plant("an output")
    state["outputs"]["password"] = {"value": secret, "type": "string", "sensitive": True}
    path = write_state(hunt.sandbox.root / "state", state)

    hunt.run_both_ways("scan", "--state", path, expect=3)
    hunt.run_both_ways("state prune", "--state", path, expect=3)
    hunt.run_both_ways("explain", stack.node_security_group_id, "--state", path)
    write_state(path, state | {"resources": secret})
    hunt.run("scan", "--state", path, expect=1)


def test_no_planted_secret_is_printed_or_stored(aws, stack, terraform, hunt):
    for _ in range(2):
        aws.seed.cni_interface(stack)

    in_the_configuration(hunt, aws, terraform)
    in_flags(hunt, stack, terraform)
    in_errors_of_aws(hunt, aws, stack)
    in_urls(hunt, aws, stack)
    in_profiles(hunt, stack)
    in_state(hunt, stack)

    leaks = [f"{source}: {', '.join(sorted(places))}" for source, places in hunt.leaks.items()]
    if leaks:
        pytest.fail("\n".join(["These show:", *leaks]))
