"""A typed client for inkseek's gRPC API."""

from inkseek.client.client import Client

__all__ = ["Client"]
