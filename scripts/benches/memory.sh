# shellcheck shell=bash disable=SC2154
# Peak resident memory over two nights of 50M statements with --memory 256MiB.

from_pipe() { "$generate" --statements 50000000 --night "$1" | with_peak to_patches - "${@:2}"; }
from_file() {
    "$generate" --statements 50000000 --night "$1" >"$work/dump.nt"
    with_peak to_patches "$work/dump.nt" "${@:2}"
}

for source in pipe file; do
    rm -rf "$work/log" "$RDFSHIP_STATE"
    for night in 1 2; do
        "from_$source" "$night" --memory 256MiB --compress zst >"$work/out"
        expect '.destinations[0].statements == 50000000'
        judge "50M statements from a $source, night $night: peak $(peak) MiB" "$(peak)" '<' 320
    done
done
