# shellcheck shell=bash disable=SC2154
# The second night of 1M statements with 1% replaced, into Virtuoso, against sending all of it.

old=$(dump nt 1000000) new=$(dump nt 1000000 --night 2)

for round in $(seq "$rounds"); do
    start_virtuoso "$work/virtuoso$round"
    to_virtuoso "$old" --batch >/dev/null
    sample "virtuoso delta" to_virtuoso "$new"
    expect '.destinations[0] | .added == 10000 and .removed == 10000'
    sample "virtuoso full" to_virtuoso "$old" --full --commit-limit 2000000
    stop_servers
done
faster "Second night into Virtuoso, against --full" "virtuoso delta" "virtuoso full" 20
