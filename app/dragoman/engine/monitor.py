"""Where the engine reports what it does."""


class Monitor:
    """This one ignores it all; the server's keeps metrics. Methods are called from any thread, with a model's name."""

    def admitted(self, model: str, waited_seconds: float, source_tokens: int) -> None:
        """A sentence has left the queue."""

    def stepped(self, model: str, rows: int) -> None:
        """The decoder has made a token for each of some rows."""

    def looked_up(self, model: str, hits: int, misses: int) -> None:
        """Sentences have been sought in the cache."""
