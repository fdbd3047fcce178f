"""What is fitted by running the model: int8 scales, the alignment layer, and the screen that picks the shortlist."""
