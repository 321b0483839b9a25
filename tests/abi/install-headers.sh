#!/bin/sh
# Installs nvml.h, cuda.h and cupti.h from conda-forge into DIR, and prints the folder that holds them.
set -eu

if [ $# -ne 1 ]; then
    echo "usage: install-headers.sh DIR" >&2
    exit 2
fi

prefix=$(realpath -m "$1")
micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    cuda-nvml-dev cuda-cudart-dev cuda-cupti-dev cuda-crt >&2
dirname "$prefix"/targets/*/include/nvml.h
