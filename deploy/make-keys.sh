#!/bin/sh
# Make a key for one Dask cluster, and the configuration that uses it. An existing key is kept.
# Usage: make-keys.sh FOLDER [THE FOLDER'S PATH WHERE IT WILL BE MOUNTED]
set -eu
umask 077
mkdir -p "$1"
cd "$1"
at=${2:-$PWD}

# Dask checks no host names and trusts all that its authority signs, so the key is its own.
if [ ! -s cert.pem ]; then
    log=$(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650 \
        -subj /CN=dgraphon -keyout key.pem -out cert.pem 2>&1) || { echo "$log" >&2; exit 2; }
fi

cat > dask.yaml <<EOF
distributed:
  comm:
    default-scheme: tls
    require-encryption: true
    tls:
      ca-file: "$at/cert.pem"
      scheduler: {cert: "$at/cert.pem", key: "$at/key.pem"}
      worker: {cert: "$at/cert.pem", key: "$at/key.pem"}
      client: {cert: "$at/cert.pem", key: "$at/key.pem"}
  # TLS does not cover the HTTP ports.
  scheduler: {http: {routes: []}}
  worker: {http: {routes: []}}
EOF
