"""Models on disk: the hub, the public names of tensors, and the `Backbone` that loads them."""
