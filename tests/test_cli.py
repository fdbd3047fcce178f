import subprocess
import sys

import pytest

from dragoman.cli import main


@pytest.fixture
def flags(zoo):
    return ["--models", str(zoo.bundle("t5-small", "int8")), "--source", "en", "--target", "de"]


def test_standard_input_to_standard_output(flags):
    command = [sys.executable, "-m", "dragoman", "translate", *flags]
    assert subprocess.check_output(command, input=b"Hello world!\r\n") == b"Hallo Welt!\r\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_to_a_file(flags, tmp_path, encoding):
    (tmp_path / "in.txt").write_bytes("Hello world!\n".encode(encoding))
    assert main(["translate", str(tmp_path / "in.txt"), *flags, "--output", str(tmp_path / "out.txt")]) == 0
    assert (tmp_path / "out.txt").read_text("utf-8") == "\ufeff" * (encoding != "utf-8") + "Hallo Welt!\n"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["absent.txt"], "absent.txt: No such file"),
        (["binary.txt"], "NUL"),
        (["in.txt", "--output", "in.txt"], "is the input file"),
        (["in.txt", "--output", "absent/out.txt"], "absent is not a folder"),
        (["in.txt", "--target", "ja"], "en-de, en-fr, en-ro"),
        (["in.txt", "--threads", "0"], "threads"),
    ],
)
def test_errors_are_one_line(flags, tmp_path, monkeypatch, capsys, arguments, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.txt").write_text("Hello")
    (tmp_path / "binary.txt").write_bytes(b"\0\1\2")
    capsys.readouterr()
    assert main(["translate", *flags, *arguments]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line
