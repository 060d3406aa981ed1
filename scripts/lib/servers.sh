# shellcheck shell=bash disable=SC2034
# Starts servers on loopback for the demo and the benchmarks.

servers=()

free_port() { python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'; }

wait_for() {
    for _ in $(seq 600); do
        curl -s --noproxy '*' -o /dev/null "$1" && return
        sleep 0.1
    done
    echo "The server at $1 did not start." >&2
    exit 1
}

# start_oxigraph FOLDER: sets $store to its origin.
start_oxigraph() {
    need_oxigraph
    need curl
    mkdir -p "$1"
    store=http://127.0.0.1:$(free_port)
    oxigraph serve --location "$1" --bind "${store#http://}" >"$1.log" 2>&1 &
    servers+=($!)
    wait_for "$store"
}

# start_virtuoso FOLDER: sets $store to its origin. The user dba has the password dba.
start_virtuoso() {
    need_virtuoso
    need curl
    mkdir -p "$1"
    store=http://127.0.0.1:$(free_port)
    printf '%s\n' '[Database]' 'DatabaseFile = v.db' 'ErrorLogFile = v.log' 'LockFile = v.lck' \
        'TransactionFile = v.trx' 'xa_persistent_file = v.pxa' 'TempStorage = Temp' \
        '[Temp]' 'DatabaseFile = temp.db' 'TransactionFile = temp.trx' \
        '[HTTPServer]' "ServerPort = ${store#http://}" 'ServerThreads = 20' \
        '[Parameters]' "ServerPort = 127.0.0.1:$(free_port)" 'DisableUnixSocket = 1' \
        'NumberOfBuffers = 340000' 'MaxDirtyBuffers = 250000' 'TransactionAfterImageLimit = 1000000000' >"$1/virtuoso.ini"
    (cd "$1" && exec virtuoso-t +foreground >server.log 2>&1) &
    servers+=($!)
    wait_for "$store"
}

# start_stand_in [FLAG...]: the tests' TriplyDB. `on_stand_in COMMAND...` points a client at it.
start_stand_in() {
    local started
    exec {started}< <(exec target/release/examples/triplydb_stand_in "$@")
    servers+=($!)
    read -r -u "$started" stand_in stand_in_token meter
    exec {started}<&-
}
on_stand_in() { TRIPLYDB_URL=$stand_in TRIPLYDB_TOKEN=$stand_in_token no_proxy='*' "$@"; }

# start_file_server FOLDER: sets $files to its origin.
start_file_server() {
    need curl
    local port
    port=$(free_port)
    files=http://127.0.0.1:$port
    python3 -m http.server --bind 127.0.0.1 --directory "$1" "$port" >/dev/null 2>&1 &
    servers+=($!)
    wait_for "$files"
}

stop_servers() {
    for server in "${servers[@]}"; do
        kill -9 "$server" 2>/dev/null || true
        wait "$server" 2>/dev/null || true
    done
    servers=()
}
