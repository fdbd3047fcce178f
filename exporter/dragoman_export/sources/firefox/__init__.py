"""Mozilla's Firefox Translations models, read from Marian's own files with NumPy alone."""
