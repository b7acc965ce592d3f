#!/usr/bin/env bash
# Installs the real `universe` 0.21.3 into a Python 3.6 of its own, for tests and benchmarks.
# Needs micromamba, mamba or conda, and gcc, make and libjpeg's headers.
set -euo pipefail
prefix=$PWD/$1
conda=$(command -v micromamba || command -v mamba || command -v conda) || {
  echo "Universe needs Python 3.6 and Go 1.10 from conda-forge. Install micromamba first." >&2
  exit 1
}
rm -rf "$prefix"
"$conda" create --quiet --yes --prefix "$prefix" --channel conda-forge python=3.6 pip go=1.10.3
"$prefix/bin/pip" install --quiet numpy==1.19.5
PATH="$prefix/bin:$PATH" CC=gcc GO_VNCDRIVER_NOGL=1 "$prefix/bin/pip" install --quiet \
  universe==0.21.3 go-vncdriver==0.4.19 fastzbarlight==0.0.14 gym==0.7.4 pyglet==1.2.4 \
  autobahn==17.5.1 twisted==21.2.0 Pillow==8.4.0 PyYAML==5.3.1 ujson==4.3.0 \
  imageio==2.15.0 imageio-ffmpeg==0.4.9
