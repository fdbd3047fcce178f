#!/bin/sh
# Installs the pinned torch into the given Python, as the small CPU build where one can be had.
# Further arguments go to pip.
# PyPI's build for Linux brings several GB of CUDA libraries that an export never uses.
set -eu
python=$1
shift
install() { "$python" -m pip install --quiet -c "$(dirname "$0")/../constraints.txt" "$@" torch; }

# In turn: what is installed or in pip's find-links, PyTorch's own index, and the default index.
install "$@" --no-deps --no-index 2>/dev/null ||
    install "$@" --no-deps --retries 1 --timeout 10 --index-url https://download.pytorch.org/whl/cpu 2>/dev/null ||
    install "$@"
