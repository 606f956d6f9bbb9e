"""The gRPC and HTTP front, and the web page."""
