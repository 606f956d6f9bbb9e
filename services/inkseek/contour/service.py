"""The contour service."""

from typing import Protocol

from inkseek.arrays import Floats, Ink, Pixels
from inkseek.contour import outline
from inkseek.contour.maps import Tracing, trace_sketch

__all__ = ["REVISION", "Contours", "LocalContours", "Tracing"]

REVISION = 1
"""Part of the fingerprint of whatever is built on `trace`. Raise it when tracings would change."""


class Contours(Protocol):
    """Each call takes a photo's pixels, or a drawing's ink on its whole canvas."""

    def trace(self, image: Pixels | Ink) -> Tracing:
        """Thin contours, their orientation and the salient region."""

    def outline(self, image: Pixels | Ink) -> Floats:
        """The cheap shape vector that is stored for an item."""

    def placements(self, image: Pixels | Ink) -> Floats:
        """Outlines of a query, one to a row: as it stands, then moved to where its subject may be."""


class LocalContours:
    def trace(self, image: Pixels | Ink) -> Tracing:
        if image.ndim == 2:
            return trace_sketch(image)
        # These import numba, which a default search must not pay for.
        from inkseek.contour import boundaries, saliency

        strength, orientation = boundaries.boundary_probability(image, boundaries.shipped_detector())
        return Tracing(strength, orientation, saliency.salient_region(saliency.saliency_map(image)))

    def outline(self, image: Pixels | Ink) -> Floats:
        return outline.outline(image)

    def placements(self, image: Pixels | Ink) -> Floats:
        return outline.placements(image)
