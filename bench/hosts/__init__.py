"""Clients of the APIs that run kernels on other implementations."""
