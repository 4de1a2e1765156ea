"""Integrates the rings of a diffraction image with pyFAI."""

import numpy as np
from numpy.typing import NDArray
from pyFAI.detectors import Detector
from pyFAI.integrator.azimuthal import AzimuthalIntegrator

SIDE = 256
PIXEL_METRES = 1e-4


def ring(radius: float) -> NDArray[np.float32]:
    y, x = np.indices((SIDE, SIDE)) - SIDE / 2
    return np.asarray(1000 * np.exp(-((np.hypot(x, y) - radius) ** 2) / 8), np.float32)


centre = SIDE / 2 * PIXEL_METRES
detector = Detector(PIXEL_METRES, PIXEL_METRES, max_shape=(SIDE, SIDE))
integrator = AzimuthalIntegrator(0.1, centre, centre, detector=detector, wavelength=1e-10)
for radius in (40, 80, 120):
    result = integrator.integrate1d(ring(radius), 200, method=("bbox", "csr", "opencl"))
    print(f"A ring at {result.radial[result.intensity.argmax()]:.2f} / nm")
