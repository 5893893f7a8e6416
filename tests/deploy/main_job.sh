#!/usr/bin/env bash
# Runs the main job with the segue on the PATH, in an empty folder: a file's segments, then the same file through the
# services. It needs only bash and coreutils, so that it also runs in a bare image.
set -euo pipefail
work=$(mktemp -d)
trap 'kill "${server:-}" 2>/dev/null && wait; rm -rf "$work"' EXIT
cd "$work"

segue generate --customers 500 --days 200 >orders.csv
customers=$(tail -n +2 orders.csv | cut -d, -f1 | sort -u | wc -l)
segue segment orders.csv --out results --set time_zone=Europe/Paris >/dev/null
[[ $(wc -l <results/segments.csv) == $((customers + 1)) ]]
grep -q 'Chart.js' results/report.html

segue up --data data --grpc 127.0.0.1:0 --http 127.0.0.1:0 2>log &
server=$!
until address=$(grep -oP 'serving gRPC on \K\S+' log); do
  kill -0 $server || { cat log && exit 1; }
  sleep 0.1
done
segue publish orders.csv --to "$address" --wait >/dev/null
segue export --to "$address" >exported.csv
[[ $(wc -l <exported.csv) == $((customers + 1)) ]]
segue get "$(sed -n 2p orders.csv | cut -d, -f1)" --to "$address" | grep -E '"segment_id": ?[1-9]' >/dev/null
kill $server
wait $server
echo "The main job ran with $(command -v segue), as user $(id -u): $customers customers."
