"""Trees are exported here, since skl2onnx and onnxmltools each take longer than a fit."""

from typing import NamedTuple

import numpy as np

from corrocast.domain.arrays import Floats, Ints
from corrocast.models.graph import INPUT, Graph


class Tree(NamedTuple):
    """Each array has a place for each node. A leaf's children are negative."""

    left: Ints
    right: Ints
    column: Ints
    threshold: Floats  # A row goes left if its column is at most this.
    value: Floats  # Only a leaf's is read.


def draw_trees(graph: Graph, trees: list[Tree], base: float = 0) -> str:
    """Draws the base plus the sum of the trees."""
    left, right, column, exact, value = (np.concatenate(part) for part in zip(*trees, strict=True))
    # Rounding a threshold up to float32 would send some rows the other way.
    rounded = exact.astype(np.float32)
    threshold = np.where(rounded > exact, np.nextafter(rounded, np.float32(-np.inf)), rounded)
    sizes, leaf = [len(tree.left) for tree in trees], left < 0
    tree = np.repeat(np.arange(len(trees)), sizes)
    node = np.concatenate([np.arange(size) for size in sizes])
    total = graph.add(
        "TreeEnsembleRegressor", INPUT, domain="ai.onnx.ml", n_targets=1, base_values=[float(base)]
    )
    for name, values in {
        "nodes_treeids": tree,
        "nodes_nodeids": node,
        "nodes_featureids": np.where(leaf, 0, column),
        "nodes_values": threshold,
        "nodes_modes": np.where(leaf, b"LEAF", b"BRANCH_LEQ"),
        "nodes_truenodeids": np.where(leaf, 0, left),
        "nodes_falsenodeids": np.where(leaf, 0, right),
        "target_treeids": tree[leaf],
        "target_nodeids": node[leaf],
        "target_ids": np.zeros(leaf.sum(), int),
        "target_weights": value[leaf],
    }.items():
        graph.attach(name, values)
    return total
