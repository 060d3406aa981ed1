# shellcheck shell=bash disable=SC2154
# Two nights of 20M statements, piped in, to Virtuoso with --batch. Single runs.

piped() { "$generate" --statements 20000000 --night "$1" | with_peak to_virtuoso - --batch; }

start_virtuoso "$work/virtuoso"
for night in 1 2; do
    sample "store night $night" piped "$night"
    expect '.distinct == 20000000 and .destinations[0].graphs[0].committed'
    echo "Night $night: $(median "store night $night") s, peak $(peak) MiB," \
        "$(jq -r '.destinations[0] | "\(.strategy), +\(.added) -\(.removed), the store counts \(.statements)"' "$work/out")"
done
expect '.destinations[0] | .strategy == "delta" and .added == 200000 and .removed == 200000'
