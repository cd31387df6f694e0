"""Translation memories, which any trained model can use. Needs no torch.

`store.Memory` finds a line's matches. An exact one is its translation (`exact`), and close ones
improve the model's own (`guidance`).
"""
