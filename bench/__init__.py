"""Errand's benchmarks. `scripts/bench` runs them."""
