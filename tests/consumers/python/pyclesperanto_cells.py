"""Counts the bright spots of a microscope's picture with pyclesperanto."""

import numpy as np
import pyclesperanto as cle
from numpy.typing import NDArray


def picture(side: int, spacing: int) -> NDArray[np.float32]:
    pixels = np.random.default_rng(1).random((side, side), dtype=np.float32)
    pixels[spacing // 2 :: spacing, spacing // 2 :: spacing] = 500
    return pixels


smooth = cle.gaussian_blur(cle.push(picture(256, 32)), sigma_x=3, sigma_y=3)
labels = cle.connected_component_labeling(cle.greater_constant(smooth, scalar=3))
print("Cells:", int(cle.maximum_of_all_pixels(labels)))
