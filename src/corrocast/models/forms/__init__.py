"""Fitted models take a few forms, which several models share. Each exports itself to ONNX."""
