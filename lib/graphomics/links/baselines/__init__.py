"""The six methods that the GNN-PPI paper compares itself with."""
