# shellcheck shell=bash disable=SC2154
# The second night of 10M statements with 1% replaced, against sort and comm.

need pigz
old=$(dump nt 10000000) new=$(dump nt 10000000 --night 2)
new_gz=$(made "$(basename "$new").gz" pigz -c "$new")
old_sorted=$(made "$(basename "$old").sorted" env LC_ALL=C sort -u -S 1G "$old")

# sort_and_compare SORTED_OLD [NEW]
sort_and_compare() {
    LC_ALL=C sort -u -S 1G --parallel=2 -T "$work" "${@:2}" | tee "$work/new.sorted" | LC_ALL=C comm -3 "$1" -
}
unzip_# sort_and_compare SORTED_OLD [NEW]
sort_and_compare() { pigz -dc "$2" | sort_and_compare "$1"; }

for _ in $(seq "$rounds"); do
    for source in "$new" "$new_gz"; do
        first_night "$old"
        sample "ours $source" to_patches "$source"
        expect '.destinations[0] | .added == 100000 and .removed == 100000'
    done
    sample "sort plain" sort_and_compare "$old_sorted" "$new"
    rm "$work/new.sorted"
    sample "sort gzip" unzip_sort_and_compare "$old_sorted" "$new_gz"
    rm "$work/new.sorted"
done
faster "Second night, plain file, against sort and comm" "ours $new" "sort plain" 8
faster "Second night, gzip, against pigz, sort and comm" "ours $new_gz" "sort gzip" 5
