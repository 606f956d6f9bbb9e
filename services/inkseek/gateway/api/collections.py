"""Handlers for collections."""

from google.protobuf.empty_pb2 import Empty

from inkseek.catalog.records import Collection
from inkseek.engine.engine import Engine
from inkseek.engine.ranking import SHAPE_WEIGHT
from inkseek.gateway.api.messages import kind_number, read_kind, timestamp
from inkseek.gateway.api.paging import page_of
from inkseek.preprocess.service import Kind
from inkseek.progress import Progress
from inkseek.v1 import resources_pb2
from inkseek.v1 import service_pb2 as pb


class CollectionHandlers:
    def __init__(self, engine: Engine, progress: Progress) -> None:
        self._engine = engine
        self._progress = progress

    def CreateCollection(self, request: resources_pb2.Collection) -> resources_pb2.Collection:
        kind = read_kind(request.kind) or Kind.PHOTOS
        return self._message(
            self._engine.create_collection(request.name, kind, request.representations, self._progress)
        )

    def GetCollection(self, request: pb.GetCollectionRequest) -> resources_pb2.Collection:
        return self._message(self._engine.collection(request.collection))

    def ListCollections(self, request: pb.ListCollectionsRequest) -> pb.ListCollectionsResponse:
        everything = sorted(self._engine.catalog.collections.all(), key=lambda each: each.name)
        page, token = page_of(
            request,
            lambda after, count: [each for each in everything if each.name > after][:count],
            lambda each: each.name,
        )
        return pb.ListCollectionsResponse(collections=map(self._message, page), next_page_token=token)

    def DeleteCollection(self, request: pb.DeleteCollectionRequest) -> Empty:
        self._engine.delete_collection(self._engine.collection(request.collection))
        return Empty()

    def _message(self, collection: Collection) -> resources_pb2.Collection:
        encodings = collection.active.encodings
        return resources_pb2.Collection(
            name=collection.name,
            kind=kind_number(collection.kind),
            representations=[encoding.name for encoding in encodings],
            item_count=collection.item_count,
            version=collection.active.id,
            previous_version=collection.previous.id if collection.previous else 0,
            reads_text=any(encoding.reads_text for encoding in encodings),
            default_shape_weight=SHAPE_WEIGHT if len(encodings) > 1 else 0,
            create_time=timestamp(collection.create_time),
        )
