# shellcheck shell=bash disable=SC2154
# The second night of 1M statements with 1% replaced, into Virtuoso, against sending all of it.

old=$(dump nt 1000000) new=$(dump nt 1000000 --night 2)
to_store() {
    RDFSHIP_PASSWORD=dba "$rdfship" publish "$@" --to "$store/sparql-auth" --user dba --graph urn:bench --overwrite --json --quiet
}

for round in $(seq "$rounds"); do
    start_virtuoso "$work/virtuoso$round"
    to_store "$old" --batch >/dev/null
    sample "virtuoso delta" to_store "$new"
    expect '.destinations[0] | .added == 10000 and .removed == 10000'
    sample "virtuoso full" to_store "$old" --full --commit-limit 2000000
    stop_servers
done
faster "Second night into Virtuoso, against --full" "virtuoso delta" "virtuoso full" 20
