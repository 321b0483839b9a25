# Everything needed to build and test gpumemtop without root. See docs/install.md.
name: gpumemtop
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc_linux-64
  - sysroot_linux-64=2.28
  - binutils # addr2line, for the lines of `run --trace`
  - make
  - pkg-config
  - jansson
  - ncurses
  - procps-ng>=4.0.4
  - zlib
  - zstd # the library, and the program for the tests
  # For `make test` only.
  - cmocka
  - jq
  - pytest
  - pytest-xdist
  - tmux
  - util-linux
  - xz
  - zsh
variables:
  PYTHON: python3
