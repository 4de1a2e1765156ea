"""Finds the upright edges of a noisy picture with OpenCV, whose `UMat` lives on the OpenCL device."""

import cv2
import numpy as np


def picture(side: int) -> cv2.UMat:
    pixels = np.random.default_rng(1).integers(0, 64, (side, side, 3), dtype=np.uint8)
    cv2.circle(pixels, (side // 2, side // 2), side // 3, (200, 180, 160), thickness=-1)
    return cv2.UMat(pixels)


def edges_of(image: cv2.UMat) -> cv2.UMat:
    gray = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    smooth = cv2.GaussianBlur(gray, (7, 7), 1.5)
    gradient = cv2.convertScaleAbs(cv2.Scharr(smooth, cv2.CV_16S, 1, 0))
    return cv2.threshold(gradient, 200, 255, cv2.THRESH_BINARY)[1]


print("Pixels on an edge:", cv2.countNonZero(edges_of(picture(512))))
