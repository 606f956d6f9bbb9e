import os
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import settings

from inkseek.client import Client
from inkseek.engine.engine import Engine
from inkseek.errors import Unavailable
from inkseek.gateway.api.api import Api
from inkseek.gateway.server import Server
from inkseek.inference.convert import converted
from inkseek.progress import silent
from inkseek.settings import Settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    """The folder of public benchmark tables."""
    if not DATA.is_dir():
        pytest.skip(f"no benchmark data at {DATA}")
    return DATA


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test sees the user's collections or settings. Converted models are shared."""
    for name in set(os.environ) - {"INKSEEK_CACHE"}:
        if name.startswith("INKSEEK_"):
            monkeypatch.delenv(name)
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("INKSEEK_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def model():
    """The name of the default model, or of its stand-in where the hub refuses that."""
    try:
        return converted(Settings(), silent).record["model"]
    except Unavailable:
        return converted(Settings(model="facebook/dinov2-small"), silent).record["model"]


@pytest.fixture
def engine(home):
    with closing(Engine(Settings())) as opened:
        yield opened


@pytest.fixture
def client(engine):
    """Calls the handlers in process."""
    with Client(stub=Api(engine)) as opened:
        yield opened


@pytest.fixture
def server(engine):
    with Server(engine) as running:
        running.warm_up()
        yield running


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"a skip fails in CI: {report.longrepr}"
    return report
