"""Fits the boundary detector to BSDS500's training split.

python -m inkseek.jobs.training.boundaries DATA services/inkseek/contour/detector.safetensors
"""

import io
import sys
from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from safetensors.numpy import save_file
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression

from inkseek.arrays import Floats, Pixels
from inkseek.contour import boundaries, cues
from inkseek.contour.boundaries import Detector
from inkseek.contour.maps import SIDE, Mask
from inkseek.jobs.datasets import read_rows

TEXTONS = 24
_PIXEL_STRIDE = 41
_NEAR = 0.005
"""How close to a drawn boundary counts as on it, as a share of the diagonal."""
_CREDIT = "BSDS500, training split (Arbelaez, Maire, Fowlkes and Malik 2011); no licence stated"


def fit_detector(photos: list[Pixels], drawn: list[list[Mask]]) -> Detector:
    """`drawn` holds, for each photo, one boundary map for each person who segmented it."""
    labs = [boundaries.to_lab(photo) for photo in photos]
    textons = fit_textons(labs)
    found = [boundaries.candidates(lab, textons) for lab in labs]
    evidence = np.concatenate([each.evidence for each in found]).astype(np.float64)
    on_boundary = np.concatenate(
        [_near_boundary(maps)[each.lines] for each, maps in zip(found, drawn, strict=True)]
    )
    model = LogisticRegression(solver="newton-cholesky").fit(evidence, on_boundary)
    return Detector(textons, model.coef_[0].astype(np.float32), model.intercept_.astype(np.float32))


def fit_textons(labs: list[Pixels]) -> Floats:
    responses = np.concatenate([cues.filter_responses(lab)[::_PIXEL_STRIDE] for lab in labs])
    return KMeans(TEXTONS, random_state=0).fit(responses).cluster_centers_.astype(np.float32)


def _near_boundary(drawn: list[Mask]) -> Mask:
    """The pixels of the detector's grid near which anyone drew a boundary."""
    reach = _NEAR * np.hypot(*drawn[0].shape)
    apart = cv2.distanceTransform(np.asarray(~np.any(drawn, axis=0), np.uint8), cv2.DIST_L2, 5)
    return cv2.resize(apart, (SIDE, SIDE), interpolation=cv2.INTER_NEAREST_EXACT) <= reach


def read_bsds(data: Path, split: str) -> tuple[list[Pixels], list[list[Mask]]]:
    rows = read_rows(data, "bsds500", split=split)
    photos = [np.asarray(Image.open(io.BytesIO(row["image"]))) for row in rows]
    drawn = [[np.asarray(Image.open(io.BytesIO(file))) for file in row["boundaries_each"]] for row in rows]
    return photos, drawn


if __name__ == "__main__":
    detector = fit_detector(*read_bsds(Path(sys.argv[1]), "train"))
    save_file(asdict(detector), sys.argv[2], {"training_data": _CREDIT})
