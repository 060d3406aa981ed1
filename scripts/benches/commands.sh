# shellcheck shell=bash disable=SC2154
# The commands other than `publish` and `check`, each beside the shell's way where there is one.

json() { "$rdfship" "$@" --json --quiet; }
diff_dumps() { json diff "$1" "$2" -o "$work/diff.rdfp" || [ $? = 1 ]; }
sort_both() { sorted "$1" >"$work/old.sorted" && sort_and_compare "$work/old.sorted" "$2"; }
download() { curl -sS --noproxy '*' --fail -H 'Accept: application/n-triples' "$store/store?graph=urn:bench"; }
download_and_compare() { sorted "$1" >"$work/old.sorted" && download | sort_and_compare "$work/old.sorted"; }
adopt() { rm -rf "$RDFSHIP_STATE" && json adopt "$1" --to "$store/store" --graph urn:bench; }

for size in 1000 2000000; do
    old=$(dump nt "$size") new=$(dump nt "$size" --night 2)
    versus "diff of $size, against sort and comm" ".added == $size / 100" diff_dumps "$old" "$new" -- sort_both "$old" "$new"
    first_night "$old"
    to_patches "$new" >/dev/null
    alone "status of $size in patches" '.error == null' json status
    alone "verify of $size in patches" '.error == null' json verify "patches:$work/log"
    alone "rollback of $size in patches" ".destinations[0].added == $size / 100" json rollback "patches:$work/log"
    rounds=1 alone "forget of $size in patches" '.error == null' json forget "patches:$work/log"
done

for size in 1000 300000; do
    file=$(dump nt "$size")
    start_oxigraph "$work/oxigraph$size"
    to_oxigraph "$file" --batch >/dev/null
    versus "Export of $size from Oxigraph, against curl" ".distinct == $size" \
        json publish "store:$store/store" --to "$work/export.nq" -- download
    versus "verify of $size in Oxigraph, against curl, sort and comm" '.error == null' \
        json verify "$store/store" -- download_and_compare "$file"
    versus "adopt of $size in Oxigraph, against curl, sort and comm" ".distinct == $size" \
        adopt "$file" -- download_and_compare "$file"
    stop_servers
done

# Most of these times are the stand-in's own.
migrate() { on_stand_in json migrate "triplydb:me/from$size" "triplydb:me/to$size"; }
start_stand_in
for size in 1000 300000; do
    file=$(dump nq "$size" --graphs 10)
    on_stand_in json publish "$file" --to "triplydb:from$size" >/dev/null
    alone "TriplyDB as a source of $size" ".read == $size" on_stand_in check "triplydb:from$size"
    rounds=1 alone "asset put of $size" '.error == null' on_stand_in json asset put "$file" --to "triplydb:from$size"
    alone "asset get of $size" '.error == null' on_stand_in json asset get "triplydb:from$size/assets" -o "$work/assets/"
    rounds=1 alone "migrate of $size" '.error == null' migrate
    alone "migrate of $size again, unchanged" '.error == null' migrate
done
