// Package memory fits Go's garbage collector to the manager's container.
package memory

import (
	"math"
	"os"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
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
	if limit, found := memoryLimit(os.Getenv("GOMEMLIMIT"), memlimit.FromCgroup); found {
		debug.SetMemoryLimit(limit)
		log.V(1).Info("Set Go's memory limit from the container's", "bytes", limit)
	}
}

// memoryLimit returns a limit at which Go collects harder, before the kernel kills the process. It finds none if
// GOMEMLIMIT is given, or if the container has no limit.
func memoryLimit(given string, containerLimit memlimit.Provider) (limit int64, found bool) {
	if given != "" {
		return 0, false
	}
	bytes, err := containerLimit()
	// cgroup v1 spells "no limit" as a number close to the largest.
	if err != nil || bytes == 0 || bytes > math.MaxInt64/2 {
		return 0, false
	}
	container := int64(bytes)
	return max(container-container/10-residentCode, container/2), true
}
