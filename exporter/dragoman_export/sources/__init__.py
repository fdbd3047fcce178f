"""Where models come from. Each source loads a `SourceModel`, and the rest of the exporter knows nothing else of it."""
