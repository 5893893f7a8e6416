#!/usr/bin/env bash
# usage: current_libraries.sh FOLDER
# Builds Segue in FOLDER against conda-forge's gRPC, protobuf, abseil, Eigen and librdkafka, and runs the main job.
# It needs micromamba, and the other libraries that `./run build` installs.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
folder=$(realpath -m "${1:?name a folder to work in}")
prefix=$folder/libraries

[[ -e $prefix ]] || micromamba create -y -q -p "$prefix" -c conda-forge libgrpc libprotobuf libabseil eigen librdkafka zlib
micromamba list -p "$prefix" | grep -E ' (libgrpc|libprotobuf|libabseil|eigen|librdkafka) '
# Unoptimised, for speed. abseil was built with NDEBUG, and its headers must see the same.
cmake -S "$root" -B "$folder/build" -G Ninja -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_BUILD_TYPE=None \
  -DCMAKE_CXX_FLAGS=-DNDEBUG \
  -DCMAKE_EXE_LINKER_FLAGS="-L$prefix/lib -Wl,-rpath,$prefix/lib"
cmake --build "$folder/build" --parallel "${SEGUE_JOBS:-$(nproc)}" --target segue -- -k 0
PATH=$folder/build:$PATH "$root/tests/deploy/main_job.sh"
