"""Where a model runs. Each back end implements `kit.core.backend`."""
