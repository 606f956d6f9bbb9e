"""gRPC plumbing, written once for the gateway, the services and their clients."""
