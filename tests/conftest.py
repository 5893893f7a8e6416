import pytest
from tools.broker import Broker


@pytest.fixture(scope="session")
def kafka():
    """The address of a broker that the whole run shares. A test that stops its broker starts one of its own."""
    with Broker() as broker:
        yield broker.address
