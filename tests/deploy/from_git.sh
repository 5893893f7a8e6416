#!/usr/bin/env bash
# usage: from_git.sh [URL]
# Clones Segue (by default this repository's last commit), builds and installs it, deletes the clone, and runs the main
# job with what was installed.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

git clone -q --depth 1 "${1:-file://$root}" "$work/clone"
"$work/clone/run" build
cmake --install "$work/clone/build" --prefix "$work/prefix" >/dev/null
rm -rf "$work/clone"
PATH=$work/prefix/bin:$PATH "$root/tests/deploy/main_job.sh"
