# shellcheck shell=bash disable=SC2154
# The bytes that reach a stand-in for TriplyDB, for 5M statements in fifty graphs. Nearly all of
# the time is the stand-in's own, so it is shown but not judged.

need curl
need_triplydb_client
old=$(dump nq 5000000 --graphs 50) new=$(dump nq 5000000 --graphs 50 --night 2)
plain=$(wc -c <"$old")
graph=$(head -n 1 "$old" | awk '{ print $(NF - 1) }')
grep -F " $graph ." "$new" >"$work/graph.nq"
{ cat "$work/graph.nq" && grep -vF " $graph ." "$old"; } >"$work/one.nq"

to_triplydb() { on_stand_in "$rdfship" publish "$1" --to "triplydb:${2:-bench}" --overwrite --json --quiet; }
official() {
    (cd "$work" && unset HTTP_PROXY HTTPS_PROXY && on_stand_in "$RDFSHIP_TRIPLYDB_CLIENT/node_modules/.bin/triplydb" \
        import-from-file --url "$stand_in" --account me --dataset official --mode overwrite "$1" 2>/dev/null)
}

# metered TEXT COMMAND...: sets $sent to the bytes of all request bodies, and $line to the result.
metered() {
    local heads
    sample "$@"
    read -r sent heads < <(curl -sS --noproxy '*' "$meter")
    line="$1: $sent bytes and $heads of headers, $(awk "BEGIN { printf \"%.2f\", 100 * ($sent + $heads) / $plain }")% of the dump, $(median "$1") s"
}

start_stand_in
metered "First publish by the official client" official "$old"
judge "$line" "$sent"

for update in off on; do
    stop_servers
    rm -rf "$RDFSHIP_STATE"
    if [ $update = on ]; then start_stand_in --sparql-update; else start_stand_in; fi
    metered "The changed graph by itself, Update $update" to_triplydb "$work/graph.nq" alone
    alone=$sent

    metered "First publish, Update $update" to_triplydb "$old"
    expect '.destinations[0].statements == 5000000'
    judge "$line" "$sent" '<=' $((plain / 8))

    metered "One graph of fifty changed, Update $update" to_triplydb "$work/one.nq"
    expect '.destinations[0] | .statements == 5000000 and ([.graphs[] | select(.committed)] | length == 1)'
    # The same statements in another order compress a little differently.
    judge "$line" "$sent" '<=' $((alone * 102 / 100))

    to_triplydb "$old" >/dev/null
    curl -sS --noproxy '*' "$meter" >/dev/null
    metered "1% changed in all fifty, Update $update" to_triplydb "$new"
    expect '.destinations[0] | .added == 50000 and .removed == 50000 and .statements == 5000000'
    judge "$line" "$sent"
done
