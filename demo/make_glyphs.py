"""Render the demo's synthetic hieroglyphs: python demo/make_glyphs.py FONT OUT."""

import sys
import unicodedata
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from inkseek.arrays import Ink

SIGNS = {
    "D4": "eye",
    "D10": "wedjat eye",
    "D28": "raised arms",
    "D36": "forearm",
    "D46": "hand",
    "D58": "foot",
    "E13": "cat",
    "F34": "heart",
    "G1": "vulture",
    "G17": "owl",
    "G43": "quail chick",
    "H6": "feather",
    "I9": "horned viper",
    "I10": "cobra",
    "K1": "tilapia",
    "L1": "scarab",
    "M17": "reed",
    "N5": "sun",
    "N14": "star",
    "N25": "hills",
    "N26": "mountain",
    "N35": "water",
    "O1": "house",
    "R11": "djed pillar",
    "S34": "ankh",
    "V28": "wick",
    "V31": "basket",
    "X1": "loaf",
}
"""By their numbers in Gardiner's sign list."""
EXAMPLES = 4
_SIDE = 384
_SAVED_SIDE = 128


def outlined(font: ImageFont.FreeTypeFont, number: str) -> Ink:
    character = unicodedata.lookup(f"EGYPTIAN HIEROGLYPH {number[0]}{int(number[1:]):03}")
    sheet = Image.new("L", (4 * _SIDE, 4 * _SIDE))
    ImageDraw.Draw(sheet).text((_SIDE, _SIDE), character, 255, font)
    sign = sheet.crop(sheet.getbbox())
    side = round(1.3 * max(sign.size))
    square = Image.new("L", (side, side))
    square.paste(sign, ((side - sign.width) // 2, (side - sign.height) // 2))
    return np.asarray(square.resize((_SIDE, _SIDE)))


def forms(ink: Ink) -> dict[str, Ink]:
    """Signs face either way, as the line that holds them runs, and may be cut in outline or solid."""
    outer, _ = cv2.findContours((ink > 127).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    solid = cv2.drawContours(np.zeros_like(ink), outer, -1, 255, cv2.FILLED)
    is_symmetric = cv2.absdiff(solid, cv2.flip(solid, 1)).sum() < 0.1 * solid.sum()
    return {"outline": ink, "solid": solid} | ({} if is_symmetric else {"mirrored": cv2.flip(ink, 1)})


def in_another_hand(ink: Ink, rng: np.random.Generator) -> Ink:
    drift = cv2.resize(rng.normal(0, 7, (4, 4, 2)), (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC)
    positions = (np.dstack(np.meshgrid(range(_SIDE), range(_SIDE))) + drift).astype(np.float32)
    pen = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(rng.integers(1, 7)),) * 2)
    return cv2.dilate(cv2.remap(ink, positions, None, cv2.INTER_LINEAR), pen)


def main(font_file: str, out: str) -> None:
    font, rng = ImageFont.truetype(font_file, _SIDE), np.random.default_rng(0)
    for number, name in SIGNS.items():
        folder = Path(out) / f"{name} ({number})"
        folder.mkdir(parents=True, exist_ok=True)
        for form, ink in forms(outlined(font, number)).items():
            for example in range(1, EXAMPLES + 1):
                image = Image.fromarray(255 - in_another_hand(ink, rng)).reduce(_SIDE // _SAVED_SIDE)
                image.quantize(16).save(folder / f"{form}-{example}.png", optimize=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
