version: v2
lint:
  use: [STANDARD, COMMENTS]
  # Calls return resources, as Google's API guidelines ask.
  except: [RPC_REQUEST_RESPONSE_UNIQUE, RPC_REQUEST_STANDARD_NAME, RPC_RESPONSE_STANDARD_NAME]
