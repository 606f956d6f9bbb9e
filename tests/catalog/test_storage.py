import sqlalchemy as sql

from inkseek.catalog import schema
from tests.support import drawing, photo


def stored(engine):
    """How many images, vectors and bundles there are."""
    home = engine.settings.home
    with engine.catalog.database.reading() as connection:
        vectors = connection.scalar(sql.select(sql.func.count()).select_from(schema.vectors))
    return len([*home.glob("images/*/*")]), vectors, len([*home.glob("bundles/*")])


def test_an_image_is_freed_with_its_last_item(engine, client):
    for name in ("a", "b"):
        client.create_collection(name, representations=["outline"])
        client.add(name, photo(1), "same")
    assert stored(engine) == (2, 1, 0)
    client.delete("a", "same")
    assert client.image("b", "same") == photo(1)
    client.add("b", photo(2), "same", replace=True)
    assert stored(engine) == (2, 1, 0)
    client.delete("b", "same")
    assert stored(engine) == (0, 0, 0)


def test_a_bundle_is_kept_with_the_data_until_its_last_collection_goes(engine, client):
    for name in ("a", "b"):
        client.create_collection(name, "glyphs")
        client.add(name, drawing(1))
    client.delete_collection("a")
    assert stored(engine) == (2, 1, 1)
    client.delete_collection("b")
    assert stored(engine) == (0, 0, 0)
