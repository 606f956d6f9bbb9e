"""The catalog and the vector indexes that the settings name."""

from inkseek.catalog.catalog import Catalog
from inkseek.catalog.database import Database
from inkseek.catalog.store import FolderStore
from inkseek.settings import Settings
from inkseek.vectors.embedded import FaissIndexes
from inkseek.vectors.index import Indexes


def open_catalog(settings: Settings) -> Catalog:
    return Catalog(Database(settings.home / "catalog.sqlite"), FolderStore(settings.home))


def open_indexes(settings: Settings, catalog: Catalog) -> Indexes:
    return FaissIndexes()
