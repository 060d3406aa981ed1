# shellcheck shell=bash
# Sourced by every script: moves to the checkout and installs what a step needs.
# Downloads and the RocksDB build live outside the checkout, so a fresh clone reuses them.

cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit
cache=${RDFSHIP_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rdfship}
rocksdb_version=11.8.1
oxigraph_version=0.5.13
triplydb_client_version=8.2.10

has() { command -v "$1" >/dev/null; }

install_packages() {
    if ! has apt-get; then
        echo "Install your system's equivalent of these Debian packages, then run this again: $*" >&2
        exit 1
    fi
    local as_root=()
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >&2
}

# need COMMAND [PACKAGE]
need() { has "$1" || install_packages "${2:-$1}"; }

need_compilers() {
    if ! has cargo; then
        echo "Install Rust 1.95 or later (https://rustup.rs), then run this again." >&2
        exit 1
    fi
    need c++ g++
    if has dpkg && [ -z "${LIBCLANG_PATH:-}" ] && ! dpkg -s libclang-dev >/dev/null 2>&1; then
        install_packages libclang-dev
    fi
}

need_toolchain() {
    need_compilers
    [ -n "${ROCKSDB_LIB_DIR:-}" ] || need_rocksdb
}

need_rocksdb() {
    local prebuilt=$cache/rocksdb-$rocksdb_version conda
    conda=$(command -v micromamba || command -v conda || true)
    if [ -n "$conda" ] && [ ! -d "$prebuilt/lib" ]; then
        "$conda" create -y -q -p "$prebuilt" --override-channels -c conda-forge "rocksdb=$rocksdb_version" >&2
    fi
    if [ -d "$prebuilt/lib" ]; then
        export ROCKSDB_LIB_DIR=$prebuilt/lib
    else
        echo "With micromamba or conda, a prebuilt RocksDB would be used." >&2
        need_static_rocksdb
    fi
}

need_static_rocksdb() {
    local compiled=$cache/rocksdb-$rocksdb_version-compiled
    if [ ! -f "$compiled/librocksdb.a" ]; then
        echo "Compiling RocksDB once into $compiled." >&2
        env -u ROCKSDB_LIB_DIR CARGO_TARGET_DIR="$compiled/build" cargo build --release --locked -p librocksdb-sys
        cp "$compiled"/build/release/build/librocksdb-sys-*/out/librocksdb.a "$compiled/"
        rm -r "$compiled/build"
    fi
    export ROCKSDB_LIB_DIR=$compiled ROCKSDB_STATIC=1
}

need_oxigraph() {
    local home=$cache/oxigraph-$oxigraph_version
    if [ ! -x "$home/bin/oxigraph" ]; then
        python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
        python3 -m venv "$home"
        "$home/bin/pip" install -q "oxigraph==$oxigraph_version" >&2
    fi
    mkdir -p "$cache/bin"
    ln -sf "$home/bin/oxigraph" "$cache/bin/"
    export PATH=$cache/bin:$PATH
}

need_virtuoso() { need virtuoso-t virtuoso-opensource-7-bin; }

# Triply's own client, which the tests and benchmarks only ever point at a loopback address.
need_triplydb_client() {
    export RDFSHIP_TRIPLYDB_CLIENT=$cache/triplydb-client-$triplydb_client_version
    need node nodejs
    if [ ! -e "$RDFSHIP_TRIPLYDB_CLIENT/node_modules/.bin/triplydb" ]; then
        need npm
        npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$RDFSHIP_TRIPLYDB_CLIENT" \
            "@triply/triplydb@$triplydb_client_version" >&2
    fi
}
