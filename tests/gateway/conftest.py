import httpx
import pytest

from inkseek.catalog.keys import Role
from tests.support import photo


@pytest.fixture
def tenants(client):
    """Two collections, "ours" and "theirs", each with the item "a"."""
    for seed, name in enumerate(("ours", "theirs")):
        client.create_collection(name, representations=["outline"])
        client.add(name, photo(seed), "a", label=name)


@pytest.fixture
def make_key(engine):
    """Gives a secret. With no names, it covers every collection."""

    def make(role, *names, rate=0):
        scope = [engine.collection(name) for name in names] or None
        return engine.catalog.keys.create("test", Role[role.upper()], scope, rate)[1]

    return make


@pytest.fixture
def revoke(engine):
    return lambda secret: engine.catalog.keys.revoke(engine.catalog.keys.with_secret(secret).id)


@pytest.fixture
def web(server):
    with httpx.Client(base_url=server.url, trust_env=False, timeout=120) as opened:
        yield opened
