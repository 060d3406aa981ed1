# shellcheck shell=bash disable=SC2154
# `check` over a pipe of more than 2^32 short statements, and then a faulty line. A single run.

line='<a:s> <a:p> <a:o> .' count=$((2 ** 32 + 1000))
endless() { head -c $((count * (${#line} + 1))) <(yes "$line") && echo faulty; }
check_stream() { endless | "$rdfship" check - --skip-invalid --json --quiet; }

sample "long check" with_peak check_stream
expect ".read == $count and .rejected == 1 and ([.. | .line? // empty] == [$count + 1])"
echo "Check of $count statements: $(median "long check") s, peak $(peak) MiB"
