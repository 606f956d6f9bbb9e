"""A cheap picture of where a photo's or a drawing's lines run, and in which direction."""

import cv2
import numpy as np

from inkseek.arrays import Floats, unit
from inkseek.contour.maps import resize


def outline(image: np.ndarray) -> Floats:
    grey = resize(image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), 128)
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1.5)
    size, angle = cv2.cartToPolar(cv2.Scharr(smooth, -1, 1, 0), cv2.Scharr(smooth, -1, 0, 1))
    y, x = np.indices(size.shape) // 16
    bins = (y * 8 + x) * 8 + np.rint(angle / np.pi * 8).astype(int) % 8
    cells = np.sqrt(np.bincount(bins.ravel(), size.ravel(), 512)).reshape(64, 8)
    return unit((cells - cells.mean(axis=1, keepdims=True)).ravel())
