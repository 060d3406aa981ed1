# shellcheck shell=bash disable=SC2154
# Two nights piped in from the generator, which shares the cores, to compressed patches. Single runs.
# RDFSHIP_BENCH_SCALE is the large size; it needs up to 200 bytes of disk for each statement.

piped() { "$generate" --statements "$1" --night "$2" | with_peak to_patches - --compress zst; }
large=${RDFSHIP_BENCH_SCALE:-300000000}

for size in 10000000 "$large"; do
    rm -rf "$work/log" "$RDFSHIP_STATE"
    for night in 1 2; do
        sample "scale $size $night" piped "$size" "$night"
        expect ".destinations[0].statements == $size"
        echo "$size statements, night $night: $(median "scale $size $night") s, peak $(peak) MiB"
    done
done
for night in 1 2; do
    ratio=$(awk "BEGIN { printf \"%.2f\", $(median "scale $large $night") / $large / ($(median "scale 10000000 $night") / 1e7) }")
    judge "Night $night, time for each statement against that of 10M: $ratio" "$ratio" '<=' 1.5
done
bytes=$(du -sb "$RDFSHIP_STATE" | awk "{ printf \"%.1f\", \$1 / $large }")
judge "State at rest: $bytes bytes a statement" "$bytes" '<' 45
