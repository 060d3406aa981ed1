# shellcheck shell=bash disable=SC2154
# Each format, compression and kind of source through `check`, and each kind of file written.
# The peers of a conversion do not deduplicate, and do not wait for the disk.

need serdi
need pigz
need zstd
need lbzip2
need xz xz-utils
need_oxigraph
oxigraph_reads() { oxigraph convert --from-file "$1" --to-format nq >/dev/null; }
serdi_reads() { serdi -b -i "$2" -o nquads "$1" >/dev/null; }
serdi_unpacks() { "$2" -dc "$1" | serdi_reads - ntriples; }
serdi_downloads() { curl -sS --noproxy '*' "$1" | serdi_reads - ntriples; }
serdi_reads_folder() { cat "$1"/* | serdi_reads - ntriples; }
check_pipe() { check - < <(cat "$1"); }
convert() { "$rdfship" publish "$1" --to "$work/out.$2" --json --quiet; }
serdi_writes() { serdi -b -i "$2" -o "$3" "$1" | "$4" >"$work/peer"; }

# reading TEXT SOURCE PEER [ARGUMENT...]
reading() { versus "Check $size, $1" ".read == $size" check "$2" -- "$3" "$2" "${@:4}"; }
# writing SOURCE SYNTAX EXTENSION SYNTAX COMPRESSOR
writing() {
    versus "Convert $size, ${1##*.} to $3, against serdi | $5" ".distinct == $size" \
        convert "$1" "$3" -- serdi_writes "$1" "$2" "$4" "$5"
}

start_file_server "$data"
for size in 1000 1000000; do
    plain=$(dump nt "$size") turtle=$(dump ttl "$size") quads=$(dump nq "$size" --graphs 10)
    name=$(basename "$plain" .nt)
    reading "N-Triples, against serdi" "$plain" serdi_reads ntriples
    reading "N-Quads, against serdi" "$quads" serdi_reads nquads
    reading "Turtle, against serdi" "$turtle" serdi_reads turtle
    reading "TriG, against serdi" "$(dump trig "$size" --graphs 10)" serdi_reads trig
    for format in rdf jsonld; do
        file=$(made "$name.$format" oxigraph convert --from-file "$plain" --to-format "$format")
        reading ".$format, against oxigraph convert" "$file" oxigraph_reads
    done
    for codec in gz:pigz zst:zstd bz2:lbzip2 xz:xz; do
        file=$(made "$name.nt.${codec%:*}" "${codec#*:}" -3 -c "$plain")
        reading ".${codec%:*}, against ${codec#*:} | serdi" "$file" serdi_unpacks "${codec#*:}"
    done
    reading "a URL, against curl | serdi" "$files/$name.nt" serdi_downloads
    rm -rf "$work/parts" && mkdir "$work/parts"
    split -a 4 -l 200 --additional-suffix .nt "$plain" "$work/parts/"
    reading "files of 200, against cat | serdi" "$work/parts" serdi_reads_folder
    versus "Check $size, a pipe, against serdi" ".read == $size" check_pipe "$plain" -- serdi_reads "$plain" ntriples

    writing "$turtle" turtle nt ntriples cat
    writing "$plain" ntriples ttl turtle cat
    writing "$plain" ntriples nt.gz ntriples pigz
    writing "$quads" nquads nq.zst nquads zstd
    writing "$quads" nquads trig trig cat
done
