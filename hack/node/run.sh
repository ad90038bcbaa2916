#!/usr/bin/env bash
# Runs a command where it can start a Kubernetes node without touching this machine: in namespaces and a cgroup of its
# own, with no route out. All that it started ends with it, or with this script. Usage: run.sh COMMAND...
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
readonly here cgroups=/sys/fs/cgroup prefix=capaz-node-

# These are the cgroups below which the node gets its own.
parents=()
# These are the controllers of cgroup v2 that only the node needs switched on.
lent=()

refuse() {
  echo "$*" >&2
  exit 1
}

find_parents() {
  if [[ -e $cgroups/cgroup.controllers ]]; then
    # In cgroup v2, only the root can have both processes and children with limits.
    parents=("$cgroups")
    return
  fi
  # Below the present cgroups, their limits still hold.
  local name path
  while IFS=: read -r _ name path; do
    if [[ -n $name && -d $cgroups/${name#name=}$path ]]; then parents+=("$cgroups/${name#name=}${path%/}"); fi
  done </proc/self/cgroup
}

# A cgroup cannot go until the kernel has ended its last process.
remove_cgroup() {
  for _ in {1..300}; do
    if [[ ! -d $1 ]] || find "$1" -depth -type d -exec rmdir {} + 2>/dev/null; then return 0; fi
    sleep 0.1
  done
  echo "The cgroup $1 is still in use, and stays." >&2
}

# A run that was killed outright leaves its empty cgroups.
remove_abandoned_cgroups() {
  local parent group
  for parent in "${parents[@]}"; do
    for group in "$parent/$prefix"*; do
      [[ -d /proc/${group##*-} ]] || remove_cgroup "$group"
    done
  done
}

make_cgroups() {
  local parent controller
  for parent in "${parents[@]}"; do
    if [[ -e $parent/cgroup.controllers ]]; then
      for controller in cpu cpuset memory pids; do
        if ! grep -qw "$controller" "$parent/cgroup.subtree_control"; then
          echo "+$controller" >"$parent/cgroup.subtree_control" ||
            refuse "A node needs the cgroup controller $controller. A container may be unable to pass it on."
          lent+=("$controller")
        fi
      done
    fi
    mkdir "$parent/$prefix$$"
    if [[ -e $parent/cpuset.mems && ! -e $parent/cgroup.controllers ]]; then
      cat "$parent/cpuset.cpus" >"$parent/$prefix$$/cpuset.cpus"
      cat "$parent/cpuset.mems" >"$parent/$prefix$$/cpuset.mems"
    fi
  done
}

start_node() {
  local parent leaf=/dev/null
  for parent in "${parents[@]}"; do echo "$BASHPID" >"$parent/$prefix$$/cgroup.procs"; done
  if [[ -e $cgroups/cgroup.controllers ]]; then
    mkdir "$cgroups/$prefix$$/init"
    leaf=$cgroups/$prefix$$/init/cgroup.procs
  fi
  # The cgroup that this process is in becomes the node's root. In cgroup v2 it must then move down, to make room for
  # the pods' limits.
  # shellcheck disable=SC2016 # The inner shell expands these.
  exec setpriv --pdeathsig KILL unshare --cgroup sh -c 'echo $$ >"$0" && exec "$@"' "$leaf" \
    unshare --net --mount --uts --ipc --pid --fork --kill-child --mount-proc "$here/init.sh" "$@"
}

clean_up() {
  trap '' INT TERM HUP
  local job parent controller
  # The node's first process dies with this job, and the kernel then ends all the others, and their mounts.
  for job in $(jobs -p); do
    disown "$job"
    kill -KILL "$job" 2>/dev/null || true
  done
  for parent in "${parents[@]}"; do remove_cgroup "$parent/$prefix$$"; done
  for controller in "${lent[@]}"; do echo "-$controller" >"$cgroups/cgroup.subtree_control" || true; done
}

[[ $(uname) == Linux && $EUID == 0 ]] || refuse "A node needs Linux and root."

find_parents
remove_abandoned_cgroups
trap clean_up EXIT
trap 'exit 130' INT TERM HUP
make_cgroups
start_node "$@" &
wait $!
