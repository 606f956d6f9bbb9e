"""Two gateways on one PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor

from inkseek.catalog.keys import Role
from inkseek.client import Client
from inkseek.gateway.api.api import Api
from inkseek.v1.service_pb2 import CreateItemRequest
from tests.gateway.support import QUERY, another_gateway, bearer, eventually, outcome
from tests.support import photo

SEARCH = "/v1/collections/c:search"


def test_quotas_keys_and_sharing_hold_across_gateways(open_engine, on_postgres):
    engine = open_engine(**on_postgres)
    owner = Client(stub=Api(engine))
    owner.create_collection("c", representations=["outline"])
    owner.set_quota("c", max_items=7)
    key, secret = engine.catalog.keys.create("partner", Role.WRITE, [engine.collection("c")])
    with another_gateway(**on_postgres) as first, another_gateway(**on_postgres) as second:

        def send(start):
            with Client((first, second)[start % 2][0].grpc_address, key=secret) as partner:
                uploads = (
                    CreateItemRequest(collection="c", image=photo(seed)) for seed in range(start, 24, 4)
                )
                return [each.error.reason for each in partner.ingest(uploads)]

        with ThreadPoolExecutor() as pool:
            reasons = sorted(each for results in pool.map(send, range(4)) for each in results)
        assert reasons == [""] * 7 + ["QUOTA_EXCEEDED"] * 17
        link = first[1].post(SEARCH, json=QUERY, headers=bearer(secret)).json()["hits"][0]["thumbnailUrl"]
        assert second[1].get(link).status_code == 200
        engine.catalog.keys.revoke(key.id)
        owner.share("c", public=True, allowed_origins=["https://museum.test"])
        for _, web in (first, second):
            assert outcome(web.post(SEARCH, json=QUERY, headers=bearer(secret))) == (401, "KEY_REVOKED")
            assert (
                len(web.post(SEARCH, json=QUERY, headers={"origin": "https://museum.test"}).json()["hits"])
                == 7
            )


def test_readiness_follows_the_database(postgres_server, on_postgres):
    with another_gateway(**on_postgres) as (_, web):
        postgres_server.stop()
        try:
            eventually(lambda: web.get("/readyz").status_code == 503)
        finally:
            postgres_server.start().wait_until_ready()
        eventually(lambda: web.get("/readyz").status_code == 200)
