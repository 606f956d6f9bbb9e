"""Small synthetic images, and the command line as a function."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from inkseek.preprocess.strokes import Strokes, rasterise

INKSEEK = str(Path(sys.executable).with_name("inkseek"))


def encoded(pixels, format="PNG", **options):
    buffer = io.BytesIO()
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(buffer, format, **options)
    return buffer.getvalue()


def strokes(seed, wobble=0):
    """A scribble. Another `wobble` is the same scribble in another hand."""
    lines = np.random.default_rng(seed).uniform(0, 100, (3, 4, 2))
    return (lines + np.random.default_rng(wobble).normal(0, 1.5, lines.shape) * bool(wobble)).tolist()


def drawing(seed, wobble=0):
    return encoded(255 - rasterise(Strokes(strokes(seed, wobble)), pen_width=8))


def scene(seed):
    """The pixels of coloured shapes on a coloured ground."""
    rng = np.random.default_rng(seed)
    pixels = np.full((96, 128, 3), rng.integers(256, size=3), np.uint8)
    for _ in range(5):
        corners = rng.integers(0, 110, (4, 2)).astype(np.int32)
        cv2.fillPoly(pixels, [corners], rng.integers(256, size=3).tolist())
    return pixels


def photo(seed):
    return encoded(scene(seed), "JPEG")


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def run(*arguments, **variables):
    command = [INKSEEK, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | variables, timeout=600)


def run_json(*arguments, **variables):
    result = run(*arguments, "--json", **variables)
    assert result.returncode == 0, result.stderr + result.stdout
    return [json.loads(line) for line in result.stdout.splitlines()]


def ids(response):
    return [hit.id for hit in response.hits]
