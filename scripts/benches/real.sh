# shellcheck shell=bash disable=SC2154
# `check` against serdi on each real dump in RDFSHIP_TEST_DATA, repeated to at least 64 MB.

if [ -z "${RDFSHIP_TEST_DATA:-}" ]; then
    echo "skipped: RDFSHIP_TEST_DATA is not set"
    return
fi
need serdi
need lbzip2
declare -A syntaxes=([nt]=ntriples [nq]=nquads [ttl]=turtle)
serdi_reads() { serdi -b -i "${syntaxes[${1##*.}]}" "$1" >/dev/null; }

for original in "$RDFSHIP_TEST_DATA"/real/*/*.{nt,nq,ttl,bz2}; do
    name=$(basename "$original" .bz2)
    file=$work/$name
    { lbzip2 -dcf "$original" && echo; } >"$file"
    while [ "$(wc -c <"$file")" -lt 64000000 ]; do
        cat "$file" "$file" >"$work/twice" && mv "$work/twice" "$file"
    done
    for _ in $(seq "$rounds"); do
        sample "check $name" check "$file"
        expect '.read > 100000 and .rejected == 0'
        sample "serdi $name" serdi_reads "$file"
    done
    faster "$name, against serdi" "check $name" "serdi $name" 2
    rm "$file"
done
