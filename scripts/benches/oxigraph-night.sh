# shellcheck shell=bash disable=SC2154
# The second night of 1M statements with 1% replaced, into Oxigraph, against one PUT.

old=$(dump nt 1000000) new=$(dump nt 1000000 --night 2)

for round in $(seq "$rounds"); do
    start_oxigraph "$work/oxigraph$round"
    to_oxigraph "$old" --batch >/dev/null
    sample "oxigraph delta" to_oxigraph "$new"
    expect '.destinations[0] | .added == 10000 and .removed == 10000 and .statements == 1000000'
    sample "oxigraph put" put "$old" urn:bench
    stop_servers
done
faster "Second night into Oxigraph, against a PUT that replaces the graph" "oxigraph delta" "oxigraph put" 50
