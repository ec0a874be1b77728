"""The forms that fitted models take, each with its ONNX graph. Several models share one."""
