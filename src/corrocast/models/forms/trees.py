"""A sum of regression trees."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from corrocast.domain.arrays import Floats, Ints
from corrocast.models.graph import INPUT, Graph


@dataclass(frozen=True)
class Tree:
    """By node. A row goes left when its column is at most the threshold."""

    left: Ints  # negative at a leaf
    right: Ints
    column: Ints
    threshold: Any  # float32
    value: Floats


def export_trees(trees: list[Tree], columns: int, offset: float = 0.0) -> bytes:
    left, right, column, threshold, value = (
        np.concatenate([getattr(tree, part) for tree in trees])
        for part in ("left", "right", "column", "threshold", "value")
    )
    sizes = [len(tree.left) for tree in trees]
    tree = np.repeat(np.arange(len(trees)), sizes)
    node = np.concatenate([np.arange(size) for size in sizes])
    leaf = left < 0
    graph = Graph([columns])
    total = graph.add(
        "TreeEnsembleRegressor", INPUT, domain="ai.onnx.ml", n_targets=1, base_values=[offset]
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
    return graph.finish(total, 1)
