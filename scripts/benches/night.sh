# shellcheck shell=bash disable=SC2154
# The second night of 10M statements with 1% replaced, against sort and comm.

need pigz
old=$(dump nt 10000000) new=$(dump nt 10000000 --night 2)
new_gz=$(made "$(basename "$new").gz" pigz -c "$new")
old_shuffled=$(made "shuffled-$(basename "$old")" shuf "$old")
new_shuffled=$(made "shuffled-$(basename "$new")" shuf "$new")
old_sorted=$(made "$(basename "$old").sorted" sorted "$old")

unzip_sort_and_compare() { pigz -dc "$2" | sort_and_compare "$1"; }

# second_night NAME OLD NEW [FLAG...]
second_night() {
    first_night "$2"
    sample "$1" to_patches "${@:3}"
    expect '.destinations[0] | .added == 100000 and .removed == 100000'
}

for _ in $(seq "$rounds"); do
    second_night plain "$old" "$new"
    second_night "one thread" "$old" "$new" --threads 1
    second_night gzip "$old" "$new_gz"
    second_night shuffled "$old_shuffled" "$new_shuffled"
    sample "sort plain" sort_and_compare "$old_sorted" "$new"
    sample "sort gzip" unzip_sort_and_compare "$old_sorted" "$new_gz"
    sample "sort shuffled" sort_and_compare "$old_sorted" "$new_shuffled"
done
faster "Second night, plain file, against sort and comm" plain "sort plain" 8
faster "Second night, gzip, against pigz, sort and comm" gzip "sort gzip" 5
faster "Second night, shuffled lines, against sort and comm" shuffled "sort shuffled" 4
faster "Second night, all threads against one" plain "one thread" 1.8
