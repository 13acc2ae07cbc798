"""Models on disk: the hub, the public key names, and run folders."""
