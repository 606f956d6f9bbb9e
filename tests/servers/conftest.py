"""Real servers, started once for the session. Each test gets an empty database, prefix or set of indexes."""

import json
import os
import subprocess
import uuid
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from inkseek.engine.engine import Engine
from inkseek.engine.storage import open_catalog
from inkseek.errors import FailedPrecondition
from inkseek.settings import Settings
from inkseek.stack import milvus, postgres, s3
from inkseek.stack.process import free_port

SERVERS = Path(os.environ.get("INKSEEK_SERVERS") or Path(__file__).parents[2] / ".servers")


def running(launcher, tmp_path_factory):
    try:
        process = launcher(SERVERS, tmp_path_factory.mktemp("server"), free_port())
    except FailedPrecondition as error:
        pytest.skip(str(error))
    with process:
        yield process


def settings_of(process):
    return {name.removeprefix("INKSEEK_").lower(): value for name, value in process.variables.items()}


@pytest.fixture(scope="session")
def only_loopback():
    """For servers that listen on every interface."""
    links = json.loads(subprocess.check_output(["ip", "-json", "link", "show", "up"]))
    if any(link["ifname"] != "lo" for link in links if link):
        pytest.skip("Milvus listens on every interface; run in a network namespace, as `make test` does")


@pytest.fixture(scope="session")
def postgres_server(tmp_path_factory):
    yield from running(postgres.postgres, tmp_path_factory)


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    yield from running(s3.s3, tmp_path_factory)


@pytest.fixture(scope="session")
def milvus_server(only_loopback, tmp_path_factory):
    yield from running(milvus.milvus, tmp_path_factory)


@pytest.fixture(scope="session")
def lite_server(tmp_path_factory):
    with milvus.milvus_lite(tmp_path_factory.mktemp("server"), free_port()) as process:
        yield process


@pytest.fixture
def on_postgres(postgres_server):
    """The settings for a new database. It collates by language, so its own order is not byte order."""
    import psycopg

    url, name = postgres_server.variables["INKSEEK_DATABASE_URL"], f"test_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'")
    return {"database_url": url.removesuffix("postgres") + name}


@pytest.fixture
def on_s3(s3_server, tmp_path):
    settings = settings_of(s3_server)
    return settings | {
        "store_url": f"{settings['store_url']}/{uuid.uuid4().hex}",
        "cache": tmp_path / "cache",
    }


@pytest.fixture
def on_milvus(milvus_server):
    return settings_of(milvus_server)


@pytest.fixture
def on_lite(lite_server):
    return settings_of(lite_server)


@pytest.fixture(params=["sqlite", "postgres"])
def on_database(request):
    return {} if request.param == "sqlite" else request.getfixturevalue("on_postgres")


@pytest.fixture(params=["folder", "s3"])
def on_store(request):
    return {} if request.param == "folder" else request.getfixturevalue("on_s3")


@pytest.fixture(params=["faiss", "lite", "milvus"])
def on_index(request):
    return {} if request.param == "faiss" else request.getfixturevalue(f"on_{request.param}")


@pytest.fixture(params=["lite", "milvus"])
def any_milvus(request):
    return request.getfixturevalue(f"{request.param}_server")


@pytest.fixture
def catalog(on_database):
    opened = open_catalog(Settings(**on_database))
    with closing(opened.database):
        yield opened


@pytest.fixture
def open_engine():
    """Opens engines with the given settings, and closes them after the test."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(closing(Engine(Settings(threads=1, **settings))))
