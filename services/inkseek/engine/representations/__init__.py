"""Representations: the ways to turn a picture into a vector."""

from inkseek.engine.representations.arop import Arop, Arp
from inkseek.engine.representations.base import Representation
from inkseek.engine.representations.glyph import Glyph
from inkseek.engine.representations.guo import Guo
from inkseek.engine.representations.liu import Liu
from inkseek.engine.representations.meaning import Meaning
from inkseek.engine.representations.outline import Outline
from inkseek.preprocess.service import Kind

REPRESENTATIONS: dict[str, type[Representation]] = {
    each.name: each for each in (Meaning, Outline, Glyph, Liu, Guo, Arop, Arp)
}

DEFAULTS = {
    Kind.PHOTOS: ("meaning", "outline"),
    Kind.SKETCHES: ("meaning", "outline"),
    Kind.GLYPHS: ("glyph",),
}
