"""Read and write data sets."""
