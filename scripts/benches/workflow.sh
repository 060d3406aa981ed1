# shellcheck shell=bash disable=SC2154
# A workflow of a source, a filter and a publish against the same `publish`, on a second night of
# 10M statements; and 10,000 dynamic files with few file descriptors.

old=$(dump nt 10000000) new=$(dump nt 10000000 --night 2)
# The filter looks at every statement and drops none, so that both publish the same.
cat >"$work/flow.ttl" <<END
@prefix larkc: <http://larkc.eu/schema#> .
@prefix ship:  <urn:rdfship:> .
_:in  a ship:Source ;  larkc:hasParameter [ ship:from "$new" ] ; larkc:connectsTo _:if .
_:if  a ship:Filter ;  larkc:hasParameter [ ship:dropPredicate <https://schema.org/secret> ] ; larkc:connectsTo _:out .
_:out a ship:Publish ; larkc:hasParameter [ ship:to "patches:log" ; ship:overwrite true ] .
END

for _ in $(seq "$rounds"); do
    first_night "$old"
    sample "as publish" to_patches "$new"
    expect '.destinations[0].added == 100000'
    first_night "$old"
    sample "as workflow" "$rdfship" run "$work/flow.ttl" --json --quiet
    expect '.destinations[0].added == 100000'
done
slower "A workflow, against the same publish" "as workflow" "as publish" 1.15

few_descriptors() (ulimit -n 256 && "$@")
sample "dynamic files" few_descriptors "$rdfship" publish "$(dump nq 1000000 --graphs 10000)" \
    --to "$work/files/{graph}.nq.gz" --json --quiet
expect '.distinct == 1000000'
files=$(find "$work/files" -type f | wc -l)
judge "1M statements into $files files under ulimit -n 256: $(median "dynamic files") s" "$files" == 10000
