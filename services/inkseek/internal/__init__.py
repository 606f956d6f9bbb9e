"""The messages between services, generated from protos/."""
