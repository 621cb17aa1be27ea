"""Measures that the benchmark tests what it claims."""
