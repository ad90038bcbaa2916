// Package memory fits Go's garbage collector to the manager's container.
package memory

import (
	"io/fs"
	"math"
	"os"
	"path"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/go-logr/logr"
)

const (
	// gcPercent allows a third of the garbage that Go's default does. The heap is small, so frequent collections
	// cost little.
	gcPercent = 33
	// residentCode is about what the program's own pages take of a container's limit. Go does not count them.
	residentCode = 28 << 20
)

// Tune sets what GOGC and GOMEMLIMIT would, unless they are given.
func Tune(log logr.Logger) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if limit, found := memoryLimit(os.DirFS("/"), os.Getenv("GOMEMLIMIT")); found {
		debug.SetMemoryLimit(limit)
		log.V(1).Info("Set Go's memory limit from the container's", "bytes", limit)
	}
}

// memoryLimit returns a limit at which Go collects harder, before the kernel kills the process. It finds none if
// GOMEMLIMIT is given, or if the container has no limit.
func memoryLimit(root fs.FS, given string) (limit int64, found bool) {
	// cgroup v1 spells "no limit" as a number close to the largest.
	container := containerLimit(root)
	if given != "" || container > math.MaxInt64/2 {
		return 0, false
	}
	return max(container-container/10-residentCode, container/2), true
}

// containerLimit is the lowest memory limit of the process's cgroup and those above it. In a
// container only the last part of that path may be mounted, and then the top of the mount has the limit.
func containerLimit(root fs.FS) int64 {
	lowest := int64(math.MaxInt64)
	memberships, _ := fs.ReadFile(root, "proc/self/cgroup") // Without cgroups there is no limit.
	for line := range strings.Lines(string(memberships)) {
		_, membership, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(membership, ":")
		switch {
		case controllers == "": // cgroup v2
			lowest = min(lowest, lowestLimit(root, "sys/fs/cgroup", group, "memory.max"))
		case slices.Contains(strings.Split(controllers, ","), "memory"): // cgroup v1
			lowest = min(lowest, lowestLimit(root, "sys/fs/cgroup/memory", group, "memory.limit_in_bytes"))
		}
	}
	return lowest
}

// lowestLimit reads a file in the folder of a cgroup and in each folder above it, up to the mount.
func lowestLimit(root fs.FS, mount, group, file string) int64 {
	lowest := int64(math.MaxInt64)
	for dir := path.Join(mount, path.Clean("/"+group)); strings.HasPrefix(dir, mount); dir = path.Dir(dir) {
		text, _ := fs.ReadFile(root, path.Join(dir, file)) // A missing file, like "max", is not a number.
		if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil && limit > 0 {
			lowest = min(lowest, limit)
		}
	}
	return lowest
}
