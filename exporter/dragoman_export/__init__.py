"""Turns Hugging Face translation checkpoints into Dragoman bundles. The command is `dragoman-export`."""

__all__: list[str] = []
