# shellcheck shell=bash disable=SC2154
# `check` on 10M statements, against serdi, oxttl and rio_turtle; on bzip2, against lbzip2.
# serdi has no mode that only parses, so it writes N-Triples to /dev/null.

need serdi
need lbzip2
discard() { "$@" >/dev/null; }

for format in nt:ntriples:15 ttl:turtle:4; do
    IFS=: read -r extension syntax target <<<"$format"
    file=$(dump "$extension" 10000000)
    discard cat "$file"
    for _ in $(seq "$rounds"); do
        sample "check $syntax" check "$file"
        expect '.read == 10000000'
        sample "one thread $syntax" check "$file" --threads 1
        sample "serdi $syntax" discard serdi -b -i "$syntax" "$file"
        for parser in oxttl rio; do
            sample "$parser $syntax" target/release/examples/baseline "$parser" "$file"
            expect '. == 10000000'
        done
    done
    faster "Check $syntax, against serdi" "check $syntax" "serdi $syntax" "$target"
    for parser in oxttl rio; do
        faster "Check $syntax on one thread, against $parser" "one thread $syntax" "$parser $syntax"
    done
done

file=$(made dump2000000.nt.bz2 lbzip2 -c "$(dump nt 2000000)")
for _ in $(seq "$rounds"); do
    sample "check bzip2" check "$file"
    expect '.read == 2000000'
    sample lbzip2 discard lbzip2 -dc "$file"
done
faster "Check 2M statements from bzip2, against lbzip2 only decompressing" "check bzip2" lbzip2 1
