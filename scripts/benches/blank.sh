# shellcheck shell=bash disable=SC2154
# What blank node groups add to the second night of 10M statements. Their labels change every night.

for _ in $(seq "$rounds"); do
    for share in 0 0.1 0.9; do
        flags=()
        [ "$share" = 0 ] || flags=(--blank-share "$share")
        old=$(dump nt 10000000 "${flags[@]}") new=$(dump nt 10000000 --night 2 "${flags[@]}")
        first_night "$old"
        sample "blank $share" with_peak to_patches "$new"
        expect '.destinations[0] | .strategy == "delta" and .added < 500000'
    done
done
slower "A tenth in blank node groups, against none" "blank 0.1" "blank 0" 1.5
slower "Nine tenths in blank node groups, against none" "blank 0.9" "blank 0" 4
judge "Nine tenths, peak memory with --memory 1GiB: $(peak) MiB" "$(peak)" '<=' 1280
