import pytest
from tools.browser import chromium
from tools.demo import ANY_PORTS, Demo


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def demo():
    """The demo, once it has streamed its whole history."""
    with Demo("--seconds", "0", *ANY_PORTS) as demo:
        demo.finish()
        yield demo
