"""Benchmarks of the release binary."""
