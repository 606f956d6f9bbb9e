"""One glyph as another hand, pen or surface would have left it."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from inkseek.arrays import Floats, Ink
from inkseek.preprocess.glyph import Grey, frame_glyph, marks
from inkseek.preprocess.ink import fit_ink

SHEET = 96
"""The side of the square on which a glyph is kept and distorted."""
_EXTENT = 68
_TEXTURE = 512
_USUAL_OUTLINE = 400
_GRID = np.dstack([*np.mgrid[:SHEET, :SHEET][::-1] - (SHEET - 1) / 2, np.ones((SHEET, SHEET))]).astype("f")


def sheet(ink: Ink) -> Ink:
    """The glyph with room to bend."""
    fitted = fit_ink(ink, SHEET, _EXTENT)
    return np.asarray(cv2.convertScaleAbs(fitted, alpha=255 / max(int(fitted.max()), 1)))


def vary(ink: Ink, side: int, wear: float, rng: Generator) -> Ink:
    """A sheet rewritten and framed as the encoder sees it. `wear` is the chance of a rubbing or carving."""
    # Wear leaves an intricate glyph illegible, so the plain ones take most of it.
    wear *= min(2.2, (_USUAL_OUTLINE / max(_outline(ink), 1)) ** 2)
    ink = _restroke(_bend(ink, rng), rng)
    if rng.random() < 0.2:
        ink = _chip(ink, rng)
    if rng.random() < wear:
        ink = marks(rubbing(ink, rng) if rng.random() < 0.85 else carving(ink, rng))
    elif rng.random() < 0.2:
        ink = _resampled(ink, rng.uniform(0.4, 0.8))
    return _jitter(frame_glyph(ink, side), rng)


def rubbing(ink: Ink, rng: Generator) -> Grey:
    """Light, uneven strokes on inked paper, with pits, cracks and the bone's broken edge."""
    ink = _crop(ink, rng)
    shape, damage = ink.shape, rng.random()
    if rng.random() < 0.5:
        worn = cv2.GaussianBlur(ink, (7, 7), rng.uniform(0.6, 1.6))
        ink = (worn * rng.uniform(1.2, 3) * (1 + 0.4 * damage * _noise(shape, 2, rng))).clip(0, 255)
    light = ink * (rng.uniform(0.5, 1.3) / 255 * (1 + 0.35 * damage * _noise(shape, 6, rng))).clip(0)
    light = np.maximum(light, _cracks(shape, rng.poisson(1.2 * damage), rng))
    for grain in (1, 2):
        if rng.random() < 0.6:
            pits = _noise(shape, grain, rng) + 0.6 * _noise(shape, 12, rng) - rng.uniform(2.8 - 2 * damage, 3)
            light = np.maximum(light, (pits * rng.uniform(0.4, 1.5)).clip(0, 1))
    if rng.random() < 0.3 * damage + 0.1:
        light = np.maximum(light, _broken_edge(shape, rng))
    ground = rng.uniform(0.03, 0.35) * (1 + 0.25 * _noise(shape, 12, rng))
    grey = ground + (1 - ground) * light + 0.1 * damage * rng.random() * _noise(shape, 1, rng)
    scan = _scanned(grey * rng.uniform(0.6, 1.1), rng)
    return _padded(scan) if rng.random() < 0.6 else scan


def carving(ink: Ink, rng: Generator) -> Grey:
    """Grooves in a rough, stained surface, lit from one side."""
    ink = _crop(ink, rng)
    shape = ink.shape
    cuts = np.maximum(ink / np.float32(255), _cracks(shape, rng.poisson(0.5), rng))
    depth = cv2.GaussianBlur(cuts, (0, 0), rng.uniform(0.7, 1.5))
    surface = depth + rng.uniform(0, 0.08) * _noise(shape, 2, rng)
    angle = rng.uniform(0, 2 * np.pi)
    across, down = cv2.Sobel(surface, -1, 1, 0), cv2.Sobel(surface, -1, 0, 1)
    lit = rng.uniform(0.05, 0.25) * (float(np.cos(angle)) * across + float(np.sin(angle)) * down)
    stains = rng.uniform(0, 0.08) * _noise(shape, 12, rng)
    return _scanned(rng.uniform(0.45, 0.8) * (1 + lit + stains - rng.uniform(0.1, 0.6) * depth), rng)


def _outline(ink: Ink) -> float:
    """The length of the strokes' edges, in pixels."""
    return (cv2.norm(ink[1:], ink[:-1], cv2.NORM_L1) + cv2.norm(ink[:, 1:], ink[:, :-1], cv2.NORM_L1)) / 255


def _bend(ink: Ink, rng: Generator) -> Ink:
    """Turn, slant and stretch the whole, and push its parts about."""
    turn, slant, stretch, zoom = rng.normal(0, (0.11, 0.09, 0.11, 0.03))
    centre, wide, tall = (SHEET - 1) / 2, np.exp(zoom + stretch), np.exp(zoom - stretch)
    matrix = np.array([[wide, slant - turn, centre], [turn, tall, centre]])
    strength = rng.uniform(0.3, 1.2)
    push = cv2.resize(rng.standard_normal((5, 5, 2), "f") * 3, (12, 12), interpolation=cv2.INTER_CUBIC)
    push = push + rng.standard_normal((12, 12, 2), "f") * 0.7
    source = cv2.transform(_GRID, matrix) + cv2.resize(push * strength, (SHEET, SHEET))
    return np.asarray(cv2.remap(ink, source, None, cv2.INTER_LINEAR))


def _restroke(ink: Ink, rng: Generator) -> Ink:
    """Keep the strokes, swell them, or redraw their spines with an even pen."""
    choice = rng.random()
    if choice < 0.45:
        return ink
    if choice < 0.8:
        depth = cv2.distanceTransform((ink > 70).view(np.uint8), cv2.DIST_L2, 3)
        ink = np.asarray(cv2.compare(depth, 0.7 * cv2.dilate(depth, np.ones((3, 3))), cv2.CMP_GT))
        if rng.random() < 0.5:
            return ink
    blurred = cv2.GaussianBlur(ink, (7, 7), rng.uniform(0.7, 1.6))
    return np.asarray(cv2.addWeighted(blurred, rng.uniform(2, 5), blurred, 0, -60))


def _chip(ink: Ink, rng: Generator) -> Ink:
    x, y = rng.integers(20, SHEET - 20, 2).tolist()
    return np.asarray(cv2.circle(ink.copy(), (x, y), int(rng.integers(4, 12)), 0, -1))


def _jitter(square: Ink, rng: Generator) -> Ink:
    middle = (len(square) - 1) / 2
    wide, tall, right, down = rng.normal((1, 1, 0, 0), (0.04, 0.04, 0.9, 0.9))
    matrix = np.array([[wide, 0, middle * (1 - wide) + right], [0, tall, middle * (1 - tall) + down]])
    return np.asarray(cv2.warpAffine(square, matrix, square.shape, flags=cv2.INTER_CUBIC))


def _crop(ink: Ink, rng: Generator) -> Ink:
    """A box as someone would draw it, from slightly too tight to loose, at a size that is cheap to damage."""
    x, y, width, height = cv2.boundingRect(ink)
    left, top, right, bottom = (rng.uniform(-2, 10, 4) * rng.uniform(0.5, 2.2)).astype(int).tolist()
    room = np.zeros((SHEET + 48, SHEET + 48), np.uint8)
    room[24:-24, 24:-24] = ink
    box = room[
        24 + y - top : 24 + y + max(height, 16) + bottom, 24 + x - left : 24 + x + max(width, 16) + right
    ]
    return _resampled(box, 60 / max(box.shape))


def _cracks(shape: tuple[int, ...], count: int, rng: Generator) -> Floats:
    drawn = np.zeros(shape, np.uint8)
    for _ in range(count):
        steps = rng.normal(0, 6, 2) + rng.normal(0, 2, (7, 2))
        path = rng.random(2) * shape[::-1] + steps.cumsum(axis=0) - steps[:4].sum(axis=0)
        tone, width = int(rng.integers(70, 255)), int(rng.choice((1, 1, 1, 2, 3)))
        cv2.polylines(drawn, [path.astype(np.int32)], False, tone, width)
    return np.divide(drawn, 255, dtype=np.float32)


def _broken_edge(shape: tuple[int, ...], rng: Generator) -> Floats:
    """Bare paper beyond a ragged line."""
    angle = rng.uniform(0, 2 * np.pi)
    down, across = (np.linspace(-1, 1, length, dtype=np.float32) for length in shape)
    outwards = across * float(np.cos(angle)) + down[:, None] * float(np.sin(angle))
    return np.clip(
        8 * (outwards + 0.15 * _noise(shape, 6, rng) - rng.uniform(0.4, 1.1)), 0, 1, dtype=np.float32
    )


def _scanned(light: Floats, rng: Generator) -> Grey:
    scale = rng.uniform(0.38, 0.55) if rng.random() < 0.65 else rng.uniform(0.55, 1)
    return _resampled((light.clip(0, 1) * 255).astype(np.uint8), scale)


def _padded(grey: Grey) -> Grey:
    """To a square, with black, as published crops often are."""
    down, across = ((max(grey.shape) - length) // 2 for length in grey.shape)
    return np.asarray(cv2.copyMakeBorder(grey, down, down, across, across, cv2.BORDER_CONSTANT))


def _resampled(grey: Grey, scale: float) -> Grey:
    return np.asarray(cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))


def _noise(shape: tuple[int, ...], grain: int, rng: Generator) -> Floats:
    """Unit noise that is smooth over `grain` pixels: a random window on one large texture."""
    top, left = (int(rng.random() * (_TEXTURE - length)) for length in shape)
    return _texture(grain)[top : top + shape[0], left : left + shape[1]]


@cache
def _texture(grain: int) -> Floats:
    white = np.random.default_rng(grain).standard_normal((_TEXTURE, _TEXTURE), np.float32)
    smooth = cv2.GaussianBlur(white, (0, 0), grain * 0.8)
    return smooth / smooth.std()
