from dragoman.errors import DragomanError


class ExportError(DragomanError):
    """The export can't go on. The message is one line."""


def one_line(error: BaseException) -> str:
    """The gist of another library's error."""
    lines = str(error).strip().splitlines()
    return lines[0][:200] if lines else type(error).__name__
