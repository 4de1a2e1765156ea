"""Classifies a batch of inputs with a network of two layers in tinygrad."""

import numpy as np
from tinygrad import Tensor

generator = np.random.default_rng(1)


def random_matrix(rows: int, columns: int) -> Tensor:
    return Tensor(generator.standard_normal((rows, columns), dtype=np.float32), device="CL")


def classify(inputs: Tensor, hidden: Tensor, output: Tensor) -> Tensor:
    return ((inputs @ hidden).relu() @ output).argmax(axis=1)


classes = classify(random_matrix(256, 128), random_matrix(128, 64), random_matrix(64, 10))
print("Inputs in each class:", np.bincount(classes.numpy()))
