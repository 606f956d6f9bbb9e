"""The API's handlers. gRPC, HTTP and the command line all call these."""
