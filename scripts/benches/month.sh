# shellcheck shell=bash disable=SC2154
# Thirty nights of 10M statements in a row, and a run so small that only starting up counts.

state_size() { du -sm "$RDFSHIP_STATE" | cut -f1; }
rm -rf "$work/log" "$RDFSHIP_STATE"
largest=0
for night in $(seq 30); do
    "$generate" --statements 10000000 --night "$night" >"$work/dump.nt"
    sample "night $night" to_patches "$work/dump.nt" --compress zst
    [ "$night" != 2 ] || second_size=$(state_size)
    [ "$night" = 1 ] || samples[later nights]+=${samples[night $night]}
    largest=$(($(state_size) > largest ? $(state_size) : largest))
done
slower "The thirtieth night, against the second (single runs)" "night 30" "night 2" 1.3
echo "Nights 2 to 30: median $(median "later nights") s, slowest $(for n in $(seq 2 30); do median "night $n" && echo; done | sort -n | tail -1) s"
judge "State after thirty nights: $(state_size) MiB against $second_size MiB, at most $largest MiB" "$(state_size) / $second_size" '<=' 1.5

small=$(dump nt 1000)
first_night "$small"
for _ in $(seq "$rounds"); do
    sample small to_patches "$small"
    expect '.destinations[0].strategy == "unchanged"'
done
judge "1,000 statements, unchanged, whole process: $(median small) s" "$(median small)" '<' 0.1
