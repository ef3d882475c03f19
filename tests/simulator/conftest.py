from contextlib import contextmanager

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError

from simulator import Settings

# Nothing happens by itself until a test shortens the delay that it is about.
FROZEN = Settings(
    balancer_interface_linger=3600,
    instance_shutdown=3600,
    node_group_deletion=3600,
    capability_deletion=3600,
    cluster_deletion=3600,
    database_deletion=3600,
    nat_gateway_deletion=3600,
    endpoint_deletion=3600,
)


@pytest.fixture
def aws(shared_simulator):
    shared_simulator.reset(FROZEN)
    return shared_simulator


@pytest.fixture
def stack(aws):
    return aws.seed.stack()


@pytest.fixture
def ec2(aws):
    return aws.client("ec2")


@pytest.fixture(scope="session")
def product(shared_simulator):
    """Makes clients that pass for the product, and send whatever they are given."""
    session = boto3.Session("product-key", "testing", region_name=shared_simulator.region)
    config = Config(
        user_agent_extra="terraform-provider-cleanup",
        retries={"total_max_attempts": 1},
        parameter_validation=False,
        proxies={},
    )
    return lambda service, region=None: session.client(
        service, region, endpoint_url=shared_simulator.endpoint, config=config
    )


@pytest.fixture
def refused():
    @contextmanager
    def expect(code, message=None, status=400):
        with pytest.raises(ClientError, match=message) as caught:
            yield
        response = caught.value.response
        assert response["Error"]["Code"] == code
        assert response["ResponseMetadata"]["HTTPStatusCode"] == status

    return expect
