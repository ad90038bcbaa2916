#!/usr/bin/env bash
# The first process in the namespaces that run.sh makes. It gives them what a kubelet expects of a machine, and runs
# the command.
set -euo pipefail
if [[ $$ != 1 ]]; then
  echo "Only hack/node/run.sh may run this." >&2
  exit 1
fi

# The API server listens at the address of the Service "kubernetes", so the node needs no kube-proxy and no iptables.
export CAPAZ_NODE_ADDRESS=10.96.0.1
export TMPDIR=/run/tmp
readonly cgroups=/sys/fs/cgroup

# What the node writes is in memory, and so cannot outlive it.
mount_scratch() {
  mount -t tmpfs -o mode=755,size=8g tmpfs /run
  mkdir "$TMPDIR"
  # The kubelet and the network plugins have fixed paths in these.
  local folder layer
  for folder in /var/lib /var/log; do
    layer=$(mktemp -d)
    mkdir "$layer/upper" "$layer/work"
    mount -t overlay -o "lowerdir=$folder,upperdir=$layer/upper,workdir=$layer/work" overlay "$folder"
  done
}

# The kubelet insists on these values, which hold for the whole machine. It finds them in plain files.
hide_kernel_settings() {
  local setting file
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    file=$(mktemp)
    echo "${setting#*=}" >"$file"
    mount --bind "$file" "/proc/sys/${setting%=*}"
  done
}

# Mounted afresh, /sys shows the node's interfaces, and has the node's cgroup as the root.
mount_sys() {
  local unified=false name hierarchies=()
  [[ ! -e $cgroups/cgroup.controllers ]] || unified=true
  # The node has a cgroup of its own only in the hierarchies that the machine has mounted.
  while IFS=: read -r _ name _; do
    if [[ -n $name && -d $cgroups/${name#name=} ]]; then hierarchies+=("$name"); fi
  done </proc/self/cgroup
  mount -t sysfs sysfs /sys
  if $unified; then
    mount -t cgroup2 cgroup2 "$cgroups"
    echo "+cpu +cpuset +memory +pids" >"$cgroups/cgroup.subtree_control"
    return
  fi
  mount -t tmpfs tmpfs "$cgroups"
  for name in "${hierarchies[@]}"; do
    mkdir "$cgroups/${name#name=}"
    mount -t cgroup -o "$name" cgroup "$cgroups/${name#name=}"
  done
}

mount_scratch
hide_kernel_settings
mount_sys
# The kubelet needs shared mounts. unshare has cut them off from the machine's.
mount --make-rshared /
hostname node
ip link set lo up
ip address add "$CAPAZ_NODE_ADDRESS/32" dev lo

# This shell stays the first process, since the containers' shims need one that reaps them.
"$@" &
wait $!
