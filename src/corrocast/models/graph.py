"""Builds the ONNX graphs that no converter makes as exactly or as quickly."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from onnx import AttributeProto, NodeProto, TensorProto, helper, numpy_helper

INPUT = "x"  # It is float32, with any number of rows.


class Graph:
    def __init__(self, row_shape: Sequence[int]) -> None:
        self._row_shape = row_shape
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def constant(self, values: ArrayLike) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(values), name))
        return name

    def add(self, op: str, *inputs: str | ArrayLike, **attributes: Any) -> str:
        """Returns the name of the node's output. Arrays among `inputs` become constants."""
        names = [given if isinstance(given, str) else self.constant(given) for given in inputs]
        output = f"{op}{len(self._nodes)}_0"
        self._nodes.append(helper.make_node(op, names, [output], **attributes))
        return output

    def attach(self, name: str, values: NDArray[Any]) -> None:
        """Gives the newest node a long attribute, far faster than `add` would."""
        if values.dtype.kind == "f":
            given = AttributeProto(name=name, type=AttributeProto.FLOATS, floats=values.tolist())
        elif values.dtype.kind == "S":
            given = AttributeProto(name=name, type=AttributeProto.STRINGS, strings=values.tolist())
        else:
            given = AttributeProto(name=name, type=AttributeProto.INTS, ints=values.tolist())
        self._nodes[-1].attribute.append(given)

    def doubled(self, name: str) -> str:
        return self.add("Cast", name, to=TensorProto.DOUBLE)

    def finish(self, output: str, columns: int) -> bytes:
        """Serialises a model that gives (rows, columns) as float64."""
        output = self.doubled(output)
        given = helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, ["rows", *self._row_shape])
        answer = helper.make_tensor_value_info(output, TensorProto.DOUBLE, ["rows", columns])
        graph = helper.make_graph(self._nodes, "corrocast", [given], [answer], self._constants)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("ai.onnx.ml", 3)]
        return bytes(
            helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()
        )
