"""A model's own search as ONNX graphs, which ONNX Runtime runs without torch."""
