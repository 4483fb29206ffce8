"""What is on disk: zarr layout, checksums, fingerprints and format versions."""
