"""Benchmarks and studies. Run one with `python dev.py bench NAME`."""
