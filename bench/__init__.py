"""Benchmarks that drive the real product. See docs/benchmarks.md."""
