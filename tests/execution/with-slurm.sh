#!/bin/bash
# Run a command beside a single-node SLURM. Needs root, and network and process namespaces of its own.
set -eu
ip link set lo up
# With 127.0.0.1 as the only address, the daemons fail in getaddrinfo.
ip addr add 127.0.0.2/8 dev lo
state=$(mktemp -d /tmp/slurm.XXXXXX)
trap 'rm -rf "$state"' EXIT
chmod 755 "$state"
mkdir "$state"/{state,spool}
host=$(hostname -s)
export SLURM_CONF=$state/slurm.conf
cat > "$SLURM_CONF" <<EOF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$state/munge.sock
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
StateSaveLocation=$state/state
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/controller.pid
SlurmdPidFile=$state/node.pid
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
PartitionName=main Nodes=ALL Default=YES State=UP
EOF
await() {
    for _ in $(seq 600); do eval "$1" && return; sleep 0.1; done
    echo "It never came true that $1" >&2; cat "$state/log" >&2; return 1
}
mungekey -c -k "$state/munge.key"
munged -F --key-file="$state/munge.key" --socket="$state/munge.sock" \
    --pid-file="$state/munge.pid" --seed-file="$state/munge.seed" >> "$state/log" 2>&1 &
await '[ -S "$state/munge.sock" ]'
slurmctld -D >> "$state/log" 2>&1 &
slurmd -D >> "$state/log" 2>&1 &
await '[ "$(sinfo -h -o %t 2> /dev/null)" = idle ]'

"$@"
echo "Jobs left: $(squeue -h --states=pending,running | wc -l)"
