"""The descriptor service over gRPC: its server and its client.

Callers bring the weights, so the service needs no access to the store, and no restart after training.
"""

import json
import threading

import safetensors.numpy

from inkseek.arrays import Floats, Ink
from inkseek.descriptor.gabor import low_level_representation
from inkseek.descriptor.hierarchy import Hierarchy, Recipe
from inkseek.descriptor.service import WEIGHTS, Weights
from inkseek.errors import NotFound
from inkseek.internal.v1 import descriptor_pb2 as pb
from inkseek.internal.v1.array_pb2 import Array
from inkseek.rpc import calls, servicer
from inkseek.rpc.arrays import pack, unpack

_SERVICE = pb.DESCRIPTOR.services_by_name["DescriptorService"]
_BUNDLES_KEPT = 32


class Servicer(servicer.Servicer):
    name, service = "descriptor", _SERVICE

    def __init__(self) -> None:
        self._hierarchies: dict[str, Hierarchy] = {}
        self._changing = threading.Lock()

    def Encode(self, request: pb.EncodeRequest) -> Array:
        hierarchy = self._hierarchies.get(request.bundle) or self._learn(request)
        return pack(hierarchy.encode(low_level_representation(unpack(request.drawing))))

    def _learn(self, request: pb.EncodeRequest) -> Hierarchy:
        if not request.weights:
            raise NotFound("UNKNOWN_BUNDLE", "this replica needs the bundle's weights")
        recipe, arrays = Recipe(**json.loads(request.recipe)), safetensors.numpy.load(request.weights)
        with self._changing:
            if len(self._hierarchies) == _BUNDLES_KEPT:
                del self._hierarchies[next(iter(self._hierarchies))]
            return self._hierarchies.setdefault(request.bundle, Hierarchy.from_arrays(recipe, arrays))


class Client(calls.Remote):
    name, service = "descriptor", _SERVICE

    def encode(self, bundle: Weights, drawing: Ink) -> Floats:
        request = pb.EncodeRequest(drawing=pack(drawing), bundle=bundle.id)
        try:
            return unpack(self.call("Encode", request))
        except NotFound:
            request.recipe = json.dumps(bundle.record["recipe"])
            request.weights = safetensors.numpy.save(bundle.arrays(WEIGHTS))
            return unpack(self.call("Encode", request))
