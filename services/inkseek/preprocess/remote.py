"""The preprocessing service over gRPC: its server and its client."""

import cv2
import numpy as np

from inkseek import limits
from inkseek.arrays import Pixels
from inkseek.internal.v1 import preprocess_pb2 as pb
from inkseek.preprocess.service import Kind, LocalPreprocessor, Picture
from inkseek.preprocess.strokes import Strokes, checked_lines
from inkseek.rpc import calls, servicer
from inkseek.rpc.arrays import pack, unpack

_SERVICE = pb.DESCRIPTOR.services_by_name["PreprocessService"]
_KINDS = {pb.KIND_PHOTOS: Kind.PHOTOS, pb.KIND_SKETCHES: Kind.SKETCHES, pb.KIND_GLYPHS: Kind.GLYPHS}
_NUMBERS = {None: pb.KIND_UNSPECIFIED} | {kind: number for number, kind in _KINDS.items()}


class Servicer(servicer.Servicer):
    name, service = "preprocess", _SERVICE
    _local = LocalPreprocessor()

    def MakeWorkingCopy(self, file: pb.ImageFile) -> pb.ImageFile:
        return pb.ImageFile(content=self._local.working_copy(file.content, _KINDS[file.kind]), kind=file.kind)

    def Open(self, file: pb.ImageFile) -> pb.Picture:
        return _message(self._local.open(file.content, _KINDS[file.kind]))

    def Read(self, file: pb.ImageFile) -> pb.Picture:
        return _message(self._local.read(file.content, _KINDS.get(file.kind)))

    def Draw(self, request: pb.DrawRequest) -> pb.Picture:
        lines = np.split(unpack(request.points), np.cumsum(request.lengths[:-1], dtype=int))
        canvas = (request.canvas[0], request.canvas[1]) if request.canvas else None
        return _message(self._local.draw(Strokes(lines, canvas), _KINDS[request.kind]))


class Client(calls.Remote):
    name, service = "preprocess", _SERVICE

    def working_copy(self, original: bytes, kind: Kind) -> bytes:
        return self.call("MakeWorkingCopy", _file(original, kind)).content

    def open(self, working_copy: bytes, kind: Kind) -> Picture:
        return _picture(self.call("Open", _file(working_copy, kind)))

    def read(self, original: bytes, kind: Kind | None) -> Picture:
        return _picture(self.call("Read", _file(original, kind)))

    def draw(self, strokes: Strokes, kind: Kind) -> Picture:
        lines = checked_lines(strokes.lines)
        points = np.concatenate(lines)
        request = pb.DrawRequest(
            points=pack(points), lengths=map(len, lines), canvas=strokes.canvas, kind=_NUMBERS[kind]
        )
        return _picture(self.call("Draw", request))


def _file(content: bytes, kind: Kind | None) -> pb.ImageFile:
    limits.check_image_bytes(len(content))
    return pb.ImageFile(content=content, kind=_NUMBERS[kind])


def _message(picture: Picture) -> pb.Picture:
    ink = None if picture.ink is None else pack(picture.ink)
    plane = cv2.extractChannel(picture.pixels, 0)
    pixels = plane if np.array_equal(_in_colour(plane), picture.pixels) else picture.pixels
    return pb.Picture(kind=_NUMBERS[picture.kind], pixels=pack(pixels), ink=ink)


def _picture(message: pb.Picture) -> Picture:
    ink = unpack(message.ink) if message.HasField("ink") else None
    return Picture(_KINDS[message.kind], _in_colour(unpack(message.pixels)), ink)


def _in_colour(pixels: np.ndarray) -> Pixels:
    return pixels if pixels.ndim == 3 else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB))
