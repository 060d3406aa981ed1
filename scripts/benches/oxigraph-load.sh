# shellcheck shell=bash disable=SC2154
# A full load of 1M statements into a fresh Oxigraph, and a second one over it, against one PUT each.

old=$(dump nt 1000000) new=$(dump nt 1000000 --night 2)

for _ in $(seq "$rounds"); do
    start_oxigraph "$work/put"
    sample "put new" put "$old" urn:bench
    sample "put replaced" put "$new" urn:bench
    stop_servers
    start_oxigraph "$work/batch"
    sample "load batch" to_oxigraph "$old" --batch
    expect '.destinations[0].statements == 1000000'
    stop_servers
    start_oxigraph "$work/atomic"
    sample "load new" to_oxigraph "$old"
    sample "load replaced" to_oxigraph "$new" --full
    expect '.destinations[0] | .strategy == "full" and .statements == 1000000'
    stop_servers
    rm -r "$work"/{put,batch,atomic} "$RDFSHIP_STATE"
done
faster "Full load with --batch, against a PUT" "load batch" "put new" 3
faster "Atomic load of a new graph, against a PUT" "load new" "put new" 1
faster "Atomic load over a graph, against a PUT" "load replaced" "put replaced" 1
