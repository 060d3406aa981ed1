# shellcheck shell=bash disable=SC2034,SC2154
# What the files in scripts/benches share.

rdfship=$PWD/target/release/rdfship
generate=$PWD/target/release/examples/generate
data=${RDFSHIP_BENCH_DATA:-$cache/bench}
rounds=${RDFSHIP_BENCH_ROUNDS:-3}
mkdir -p "$data"
work=$(mktemp -d "$data/work.XXXXXX")
trap 'stop_servers; rm -rf "$work"' EXIT
export RDFSHIP_STATE=$work/state no_proxy=127.0.0.1
missed=0
declare -A samples

# made NAME COMMAND...: prints the path of a file with the command's output, made once.
made() {
    local path=$data/$1
    shift
    [ -f "$path" ] || { "$@" >"$path.part" && mv "$path.part" "$path"; }
    echo "$path"
}

# dump EXTENSION STATEMENTS [GENERATOR FLAG...]: prints the path of a generated dump.
dump() {
    local extension=$1 statements=$2 flags
    shift 2
    flags=$(printf '%s' "$*" | tr -s ' -' _)
    made "dump$statements$flags.$extension" "$generate" --statements "$statements" --format "$extension" "$@"
}

# sample NAME COMMAND...: runs the command and records its wall time. Its output is in $work/out.
# Dumps among its arguments are read once before, so that neither side waits for the disk.
sample() {
    local name=$1 start
    shift
    rm -f "$work/new.sorted"
    sync
    for argument in "$@"; do
        [[ $argument != "$data"/* || ! -f $argument ]] || cat "$argument" >/dev/null
    done
    start=$(date +%s%N)
    "$@" >"$work/out"
    samples[$name]+="$(($(date +%s%N) - start)) "
}

# median NAME: in seconds.
median() {
    # shellcheck disable=SC2086
    printf '%s\n' ${samples[$1]} | sort -n | awk '{ all[NR] = $1 } END { printf "%.3f", all[int((NR + 1) / 2)] / 1e9 }'
}

# judge TEXT VALUE [OPERATOR TARGET]: prints a result, and notes a miss.
judge() {
    local verdict=
    if [ $# = 4 ]; then
        verdict="(target $3 $4)"
        awk "BEGIN { exit !($2 $3 $4) }" || { verdict+=" MISSED" && missed=1; }
    fi
    echo "$1 $verdict"
}

# faster TEXT OURS THEIRS [TARGET]: how many times as fast the samples OURS are.
faster() {
    local ours theirs ratio
    ours=$(median "$2") theirs=$(median "$3")
    ratio=$(awk "BEGIN { printf \"%.2f\", $theirs / $ours }")
    judge "$1: $ours s against $theirs s, $ratio times as fast" "$ratio" ${4:+'>=' "$4"}
}

# slower TEXT OURS BASELINE [LIMIT]: how many times as long the samples OURS take.
slower() {
    local ours baseline ratio
    ours=$(median "$2") baseline=$(median "$3")
    ratio=$(awk "BEGIN { printf \"%.2f\", $ours / $baseline }")
    judge "$1: $ours s against $baseline s, $ratio times as long" "$ratio" ${4:+'<=' "$4"}
}

# expect FILTER: fails unless the JSON report of the last sample passes this jq filter.
expect() {
    jq -e "$1" "$work/out" >/dev/null || { echo "wrong result, expected $1: $(head -c 600 "$work/out")" >&2 && exit 1; }
}

# versus TEXT FILTER OURS... -- THEIRS...: times two commands in turn. Ours must pass the filter.
versus() {
    local text=$1 filter=$2 ours=()
    shift 2
    while [ "$1" != -- ]; do ours+=("$1") && shift; done
    for _ in $(seq "$rounds"); do
        sample "$text" "${ours[@]}"
        expect "$filter"
        sample "peer: $text" "${@:2}"
    done
    faster "$text" "$text" "peer: $text"
}

# alone TEXT FILTER COMMAND...: times a command that has no peer.
alone() {
    for _ in $(seq "$rounds"); do
        sample "$1" "${@:3}"
        expect "$2"
    done
    echo "$1: $(median "$1") s"
}

check() { "$rdfship" check "$@" --json --quiet; }

# to_oxigraph SOURCE [FLAG...], and the like: overwrites a graph in the running store.
to_oxigraph() { "$rdfship" publish "$@" --to "$store/store" --graph urn:bench --overwrite --json --quiet; }
to_virtuoso() {
    RDFSHIP_PASSWORD=dba "$rdfship" publish "$@" --to "$store/sparql-auth" --user dba --graph urn:bench --overwrite --json --quiet
}

# to_patches SOURCE [FLAG...]: publishes to the log in $work.
to_patches() { "$rdfship" publish "$@" --to "patches:$work/log" --overwrite --json --quiet; }

# first_night SOURCE [FLAG...]: starts a new log and snapshot.
first_night() {
    rm -rf "$work/log" "$RDFSHIP_STATE"
    to_patches "$@" --compress zst >/dev/null
}

# with_peak FUNCTION [ARGUMENT...]: runs a function that calls $rdfship once; `peak` then has its MiB.
with_peak() {
    need /usr/bin/time time
    local binary=$rdfship rdfship=measured
    "$@"
}
measured() { /usr/bin/time -f %M -o "$work/peak" "$binary" "$@"; }
peak() { echo $(($(cat "$work/peak") / 1024)); }

# put FILE GRAPH: replaces a graph in the running Oxigraph.
put() { curl -sS --noproxy '*' --fail-with-body -T "$1" -H 'Content-Type: application/n-triples' "$store/store?graph=$2"; }

sorted() { LC_ALL=C sort -u -S 1G --parallel=2 -T "$work" "$@"; }

# sort_and_compare SORTED_OLD [NEW]: the usual way to find a night's change.
sort_and_compare() { sorted "${@:2}" | tee "$work/new.sorted" | LC_ALL=C comm -3 "$1" -; }
