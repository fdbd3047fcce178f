from dragoman.errors import DragomanError


class ExportError(DragomanError):
    """The export can't go on. The message is one line."""
