# shellcheck shell=bash disable=SC2154
# Two nights of unusual input, about 250 MB each, to patches, against sort and comm.

size=2000000
generated() { "$generate" --statements $size --night "$@"; }
shuffled() { shuf --random-source=<(yes "$RANDOM"); }

shape_usual() { generated "$1"; }
shape_nothing_changed() { generated 1; }
shape_everything_changed() { generated 1 --seed "$1"; }
shape_half_duplicates() { for _ in 1 2; do "$generate" --statements $((size / 2)) --night "$1"; done; }
shape_100000_graphs() { generated "$1" --graphs 100000 --format nq; }
shape_1000_graphs_shuffled() { generated "$1" --graphs 1000 --format nq | shuffled; }
shape_blank_nodes() { generated "$1" --blank-share 1; }
shape_blank_nodes_shuffled() { shape_blank_nodes "$1" | shuffled; }
shape_one_subject() {
    seq $(($1 * size / 100)) $((($1 + 100) * size / 100)) |
        sed 's|.*|<https://example.org/s> <https://example.org/p> "&"^^<http://www.w3.org/2001/XMLSchema#integer> .|'
}
shape_megabyte_literals() {
    local text
    text=$("$generate" --statements 9000 | tr -d '"\\\n')
    for number in $(seq "$1" $(($1 + 250))); do echo "<urn:s$number> <urn:p> \"$text\" ."; done
}

for shape in $(compgen -A function shape_); do
    "$shape" 1 >"$work/old.nq"
    "$shape" 2 >"$work/new.nq"
    for _ in $(seq "$rounds"); do
        rm -rf "$work/log" "$RDFSHIP_STATE"
        sample "$shape first" to_patches "$work/old.nq"
        sample "$shape second" to_patches "$work/new.nq"
        sample "$shape sort first" sorted "$work/old.nq"
        mv "$work/out" "$work/old.sorted"
        sample "$shape sort second" sort_and_compare "$work/old.sorted" "$work/new.nq"
    done
    name=${shape#shape_}
    faster "${name//_/ }, first night, against sort" "$shape first" "$shape sort first"
    faster "${name//_/ }, second night, against sort and comm" "$shape second" "$shape sort second"
done
