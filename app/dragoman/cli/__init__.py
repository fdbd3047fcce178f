"""The `dragoman` command. Each subcommand imports what is slow to load only when it runs, so `--help` is quick."""

from collections.abc import Sequence

from dragoman.console import Parser, run_command

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    return run_command("dragoman", lambda: _run(argv))


def _run(argv: Sequence[str] | None) -> None:
    # These are imported here, where Ctrl-C gives no traceback.
    from importlib.metadata import version

    from dragoman.cli import serve, translate

    parser = Parser(prog="dragoman", description="Translation on your own CPUs.")
    parser.add_argument("--version", action="version", version=version("dragoman"))
    commands = parser.add_subparsers(dest="command", required=True)
    serve.define(commands.add_parser("serve", help="run the HTTP service"))
    translate.define(commands.add_parser("translate", help="translate a file, or standard input"))
    arguments = parser.parse_args(argv)
    arguments.run(arguments)
