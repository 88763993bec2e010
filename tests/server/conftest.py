import pytest


@pytest.fixture(scope="session")
def start(servers):
    return servers["Server"]


@pytest.fixture(scope="session")
def admin(servers):
    return servers["ADMIN"]


@pytest.fixture(scope="session")
def town(start, tmp_path_factory):
    """As `slotwise serve` starts it, with no options."""
    with start(tmp_path_factory.mktemp("town")) as server:
        yield server
