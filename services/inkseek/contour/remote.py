"""The contour service over gRPC: its server and its client."""

from inkseek.arrays import Floats, Ink, Pixels
from inkseek.contour.service import LocalContours, Tracing
from inkseek.internal.v1 import contour_pb2 as pb
from inkseek.internal.v1.array_pb2 import Array
from inkseek.rpc import calls, servicer
from inkseek.rpc.arrays import pack, unpack

_SERVICE = pb.DESCRIPTOR.services_by_name["ContourService"]


class Servicer(servicer.Servicer):
    name, service = "contour", _SERVICE
    _local = LocalContours()

    def Trace(self, image: Array) -> pb.Tracing:
        traced = self._local.trace(unpack(image))
        return pb.Tracing(
            strength=pack(traced.strength), orientation=pack(traced.orientation), salient=pack(traced.salient)
        )

    def Outline(self, image: Array) -> Array:
        return pack(self._local.outline(unpack(image)))

    def Placements(self, image: Array) -> Array:
        return pack(self._local.placements(unpack(image)))


class Client(calls.Remote):
    name, service = "contour", _SERVICE

    def trace(self, image: Pixels | Ink) -> Tracing:
        traced = self.call("Trace", pack(image))
        return Tracing(unpack(traced.strength), unpack(traced.orientation), unpack(traced.salient))

    def outline(self, image: Pixels | Ink) -> Floats:
        return unpack(self.call("Outline", pack(image)))

    def placements(self, image: Pixels | Ink) -> Floats:
        return unpack(self.call("Placements", pack(image)))
