"""Graphs are built from the weights, never traced: no shape is frozen, and every fused operator is chosen."""
