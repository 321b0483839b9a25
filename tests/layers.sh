#!/bin/sh
# Checks that the folders of the source depend on each other in one direction only, as docs/architecture.md
# says. Run it from the repository's root.
set -eu

status=0

# check FOLDER ALLOWED...: the files of FOLDER may include the headers of FOLDER and of ALLOWED, and no others.
# An entry can also be one header, without its ending. All may include the layout of the tracer's records.
check() {
    folder=$1
    allowed=$(echo "$@" | tr ' ' '|')
    if grep -HnE '^#include "gpumemtop/' "src/$folder"/*.c "include/gpumemtop/$folder"/*.h |
        grep -vE "\"gpumemtop/(($allowed)/[a-z0-9_]+|$allowed|trace/record)\.h\""; then
        echo "layers: $folder may use only: $*" >&2
        status=1
    fi
}

check base
check trace gpu/symbols gpu/nvidia/cuda_abi gpu/nvidia/cupti_abi
check model base
check gpu base model
check gpu/nvidia base model gpu
check host base model gpu
check sample base model gpu host
check log base model
check remote base model log
check source base model host sample log remote
check present base model gpu
check format base model log present
check ui base model present source
exit $status
