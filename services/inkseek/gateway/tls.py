"""The same certificate for both ports."""

import ssl
from dataclasses import dataclass
from typing import Self

import grpc

from inkseek.errors import InvalidArgument
from inkseek.settings import Settings


@dataclass(frozen=True)
class Tls:
    for_http: ssl.SSLContext
    for_grpc: grpc.ServerCredentials

    @classmethod
    def from_settings(cls, settings: Settings) -> Self | None:
        certificate, key, client_ca = settings.tls_certificate, settings.tls_key, settings.tls_client_ca
        if not (certificate or key or client_ca):
            return None
        if not (certificate and key):
            raise InvalidArgument(
                "INVALID_SETTING", "TLS needs both INKSEEK_TLS_CERTIFICATE and INKSEEK_TLS_KEY"
            )
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        try:
            # An empty password makes an encrypted key fail, where none would prompt for one.
            context.load_cert_chain(certificate, key, password="")
            if client_ca:
                context.load_verify_locations(client_ca)
                context.verify_mode = ssl.CERT_REQUIRED
        except OSError as error:
            files = ", ".join(str(each) for each in (certificate, key, client_ca) if each)
            raise InvalidArgument(
                "INVALID_SETTING",
                f"TLS needs PEM files with a matching, unencrypted key; {files} gave: {error}",
            ) from None
        pair = key.read_bytes(), certificate.read_bytes()
        roots = client_ca.read_bytes() if client_ca else None
        return cls(context, grpc.ssl_server_credentials([pair], roots, require_client_auth=bool(roots)))
