"""The public API's messages and stubs, generated from protos/."""
