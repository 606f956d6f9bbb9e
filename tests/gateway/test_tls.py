import ssl

import httpx
import pytest

from inkseek.client import Client
from inkseek.errors import InvalidArgument, Unavailable
from tests.gateway.certificates import write_certificates
from tests.gateway.support import another_gateway

SERVER = {"tls_certificate": "server.pem", "tls_key": "server.key"}


@pytest.fixture(autouse=True)
def certificates(tmp_path, monkeypatch):
    write_certificates(tmp_path)
    monkeypatch.chdir(tmp_path)


def answers(server, ca, identity=None):
    """Over gRPC, and over HTTP."""
    pair = (f"{identity}.pem", f"{identity}.key") if identity else (None, None)
    address, url = server.grpc_address, server.url
    if not ca:
        address, url = address.removeprefix("https://"), url.replace("https", "http")
    with Client(address, server_ca=ca, client_certificate=pair[0], client_key=pair[1]) as client:
        try:
            over_grpc = list(client.collections()) == []
        except Unavailable:
            over_grpc = False
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(ca or "ca.pem")
    if identity:
        context.load_cert_chain(*pair)
    try:
        return over_grpc, httpx.get(
            f"{url}/v1/collections", verify=context, trust_env=False, timeout=60
        ).is_success
    except httpx.TransportError:
        return over_grpc, False


def test_both_ports_speak_only_tls():
    with another_gateway(**SERVER) as (server, _):
        assert answers(server, "ca.pem") == (True, True)
        assert answers(server, None) == answers(server, "stranger.pem") == (False, False)


def test_mutual_tls_admits_only_the_cas_clients(monkeypatch):
    with another_gateway(**SERVER, tls_client_ca="ca.pem") as (server, _):
        assert answers(server, "ca.pem", "client") == (True, True)
        assert answers(server, "ca.pem") == answers(server, "ca.pem", "stranger") == (False, False)
        for name, file in {
            "SERVER_CA": "ca.pem",
            "CLIENT_CERTIFICATE": "client.pem",
            "CLIENT_KEY": "client.key",
        }.items():
            monkeypatch.setenv(f"INKSEEK_{name}", file)
        with Client(server.grpc_address) as client:
            assert list(client.collections()) == []


@pytest.mark.parametrize(
    "settings",
    [
        {"tls_certificate": "server.pem"},
        {"tls_client_ca": "ca.pem"},
        SERVER | {"tls_key": "client.key"},
        SERVER | {"tls_client_ca": "missing.pem"},
    ],
)
def test_a_server_with_bad_tls_settings_does_not_start(settings):
    with pytest.raises(InvalidArgument, match="TLS"), another_gateway(**settings):
        pass


@pytest.mark.parametrize("files", [{"server_ca": "server.key"}, {"client_certificate": "client.pem"}])
def test_a_client_names_its_bad_tls_files(files):
    with pytest.raises(InvalidArgument, match="TLS"):
        Client(**files)
