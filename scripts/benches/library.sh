# shellcheck shell=bash
# The criterion benchmarks: each stage of a run, and the library's sink.

cargo bench --locked --bench stages -- --output-format bencher --noplot
