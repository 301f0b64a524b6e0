"""Learning filters by sparse filtering on whitened segments."""

import numpy as np

from edge_gslsf.arrays import Array
from edge_gslsf.model.filters import band_passes
from edge_gslsf.model.windows import centred, standardised
from edge_gslsf.training.recipes import Recipe
from edge_gslsf_kernels.lbfgs import Result, minimize
from edge_gslsf_kernels.sparse_filtering import SparseFiltering, extract_segments, gram_matrix


def first_filters(recipe: Recipe, rng: np.random.Generator) -> Array:
    """(n_out, n_in): random, or for an anchored recipe, band-passes."""
    if not recipe.anchor:
        return rng.standard_normal((recipe.n_out, recipe.n_in))
    return band_passes(recipe.n_out, recipe.n_in)


def learn_filters(
    windows: Array, n_segments: int, start: Array, recipe: Recipe, rng: np.random.Generator
) -> tuple[Result, Array]:
    """One stage, on random segments of `windows`: the optimum for whitened segments, and the ZCA matrix."""
    count = max(min(n_segments, recipe.max_segments // len(windows)), 1)
    offsets = rng.integers(0, windows.shape[1] - recipe.n_in + 1, (len(windows), count))
    prepared = (standardised if recipe.shape_features else centred)(windows)
    segments = extract_segments(prepared, offsets, recipe.n_in)
    gram = gram_matrix(segments)
    powers, axes = np.linalg.eigh(gram / len(segments))
    whitening = axes / np.sqrt(powers + recipe.whitening_floor * powers.mean() + 1e-60) @ axes.T
    sparsity = SparseFiltering(segments, gram, whitening)
    stiffness = recipe.anchor * len(segments) / np.sqrt(recipe.n_out)

    def anchored(filters: Array) -> tuple[float, Array]:
        loss, gradient = sparsity(filters)
        pull = stiffness * (filters - start)
        return loss + float(np.vdot(pull, filters - start)) / 2, gradient + pull

    objective = anchored if recipe.anchor else sparsity
    return minimize(objective, start, max_iter=recipe.max_iter, loss_tol=1e-6), whitening
