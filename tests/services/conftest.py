from contextlib import ExitStack, closing
from importlib import import_module

import pytest

from inkseek.engine.parts import SERVICES, parts_for
from inkseek.settings import Settings


@pytest.fixture(scope="package")
def addresses():
    """Settings that point at each service, which runs in this process."""
    with ExitStack() as stack:
        servicers = {name: import_module(f"inkseek.{name}.remote").Servicer() for name in SERVICES}
        yield {
            f"{name}_address": f"127.0.0.1:{stack.enter_context(servicer.serve('127.0.0.1:0')).port}"
            for name, servicer in servicers.items()
        }


@pytest.fixture(params=["local", "remote"])
def parts(request, addresses):
    with closing(parts_for(Settings(**addresses if request.param == "remote" else {}))) as opened:
        yield opened
