"""What a model is trained to do. Each task implements `kit.core.task`."""
