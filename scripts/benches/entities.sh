# shellcheck shell=bash disable=SC2154
# 1M entities to a file, against jq printing them again; 10,000 changed entities into Oxigraph,
# against one Update each over one connection.

names=(--base https://example.org/person/ --vocab https://schema.org/ --prefix org=https://example.org/org/)

# people COUNT NIGHT: JSON Lines. Each night changes one value of every entity.
people() {
    awk -v count="$1" -v night="$2" 'BEGIN { for (n = 0; n < count; n++)
        printf "{\"_id\":\"%d\",\"_updated\":%d,\"name\":\"Person %d\",\"email\":\"person%d@example.org\",\"birthDate\":\"~t%d-%02d-%02d\",\"worksFor\":\"~:org:%d\",\"height\":1.%02d,\"description\":\"Joined as number %d, and was last seen on night %d\"}\n",
            n, n + night, n, n, 1940 + n % 70, 1 + n % 12, 1 + n % 28, n % 5000, 50 + n % 50, n, night }'
}
as_array() { sed '1s/^/[/; $!s/$/,/; $s/$/]/' "$1"; }
convert() { "$rdfship" publish "$@" "${names[@]}" --json --quiet; }

lines=$(made people1000000.jsonl people 1000000 1)
array=$(made people1000000.json as_array "$lines")
for file in "$lines" "$array"; do
    kind=${file##*.}
    for _ in $(seq "$rounds"); do
        rm -f "$work/people.nt"
        sample "convert $kind" convert "$file" --to "$work/people.nt"
        expect '.distinct == 6000000'
        sample "jq $kind" jq -c . "$file"
    done
    faster "1M entities from .$kind to a file, against jq -c ." "convert $kind" "jq $kind" 8
done
rm "$work/people.nt"

# one_update_each FILE: a curl configuration that replaces each subject of the N-Triples.
one_update_each() {
    sed 's/"/\\"/g' "$1" | awk -v url="$store/update" '
        function send() {
            printf "%surl = \"%s\"\nnoproxy = \"*\"\nfail\nheader = \"Content-Type: application/sparql-update\"\n", sent++ ? "next\n" : "", url
            printf "data-binary = \"DELETE WHERE { GRAPH <urn:bench> { %s ?p ?o } } ; INSERT DATA { GRAPH <urn:bench> { %s %s <http://www.sdshare.org/2012/extension/lastmodified> %s } }\"\n", subject, triples, subject, stamp
        }
        BEGIN { stamp = "\\\"2025-01-01T00:00:00Z\\\"^^<http://www.w3.org/2001/XMLSchema#dateTime>" }
        $1 != subject { if (subject) send(); subject = $1; triples = "" }
        { triples = triples " " $0 }
        END { send() }'
}

for night in 1 2 3; do people 10000 $night >"$work/night$night.jsonl"; done
convert "$work/night3.jsonl" --to "$work/night3.nt" >/dev/null
for round in $(seq "$rounds"); do
    start_oxigraph "$work/entities$round"
    convert "$work/night1.jsonl" --to "$store/store" --graph urn:bench >/dev/null
    sample "changed entities" convert "$work/night2.jsonl" --to "$store/store" --graph urn:bench --diff-remote
    expect '.destinations[0] | .added == 20000 and .removed == 20000 and .statements == 70000'
    one_update_each "$work/night3.nt" >"$work/updates"
    sample "one update each" curl -sS --fail-early -K "$work/updates"
    convert "$work/night3.jsonl" --to "$store/store" --graph urn:bench >"$work/out"
    expect '.destinations[0].strategy == "unchanged"'
    stop_servers
done
faster "10,000 changed entities into Oxigraph, against one Update each" "changed entities" "one update each" 10
