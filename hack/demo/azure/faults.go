package azure

import (
	"net/http"
	"sync"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

// lock is a management lock of the level CanNotDelete.
func lock(azure *azuresim.Simulator, groupID string) (lift func()) {
	locked := azuresim.Locked()
	locked.Message = "The scope '{id}' cannot perform delete operation because following scope(s) are locked: '" +
		groupID + "'. Please remove the lock and try again."
	return azure.Refuse(azuresim.Match{Scope: groupID, Method: http.MethodDelete}, locked).Lift
}

func exhaustQuota(azure *azuresim.Simulator) (lift func()) {
	return strikeNewVMs(azure, func(write azuresim.Match) *azuresim.Fault {
		if write.Type == azuresim.ManagedClusters || write.Type == azuresim.AgentPools {
			// AKS checks the quota itself, before it asks Compute.
			return azure.Refuse(write, azuresim.Error{
				Status: http.StatusBadRequest, Code: "ErrCode_InsufficientVCPUQuota", Unwrapped: true,
				Message: "Insufficient vcpu quota requested 2, remaining 0 for family standardDSv3Family " +
					"for region westus2.",
			})
		}
		return azure.Refuse(write, azuresim.QuotaExceeded())
	})
}

func exhaustCapacity(azure *azuresim.Simulator) (lift func()) {
	return strikeNewVMs(azure, func(write azuresim.Match) *azuresim.Fault {
		return azure.FailOperations(write, azuresim.AllocationFailed())
	})
}

// strikeNewVMs injects a fault for each write that asks for more VMs, so that a pool can still shrink or change its
// tags. That takes a hook, since a Match may not look at what Azure has.
func strikeNewVMs(azure *azuresim.Simulator, inject func(azuresim.Match) *azuresim.Fault) (lift func()) {
	var (
		mu     sync.Mutex
		lifted bool
		// latest holds the fault for the last write to each resource.
		latest = map[string]*azuresim.Fault{}
	)
	hook := azure.Before(azuresim.Match{Writes: true}, func(r azuresim.Request) {
		mu.Lock()
		defer mu.Unlock()
		if earlier := latest[r.ID]; earlier != nil {
			earlier.Lift() // It has not struck if Azure refused that write for another reason.
		}
		if !lifted && asksForVMs(r, azure.Get(r.ID)) {
			latest[r.ID] = inject(azuresim.Match{ID: r.ID, Type: r.Type, Method: r.Method, Times: 1})
		}
	})
	return func() {
		hook.Lift()
		mu.Lock()
		defer mu.Unlock()
		lifted = true
		for _, fault := range latest {
			fault.Lift()
		}
	}
}

// asksForVMs reports whether a write needs VMs that the present resource, which may be nil, does not have running.
func asksForVMs(write azuresim.Request, present azuresim.Resource) bool {
	if write.Method != http.MethodPut && write.Method != http.MethodPatch {
		return false
	}
	unbuilt := present == nil || present.State() == "Failed"
	grows := func(path string) bool {
		wanted, _ := write.Body.At(path).(float64)
		current, _ := present.At(path).(float64)
		return wanted > current || unbuilt && wanted >= current && wanted > 0
	}
	switch write.Type {
	case azuresim.VirtualMachines, azuresim.ManagedClusters:
		return unbuilt
	case azuresim.ScaleSets:
		return grows("sku.capacity")
	case azuresim.AgentPools:
		return grows("properties.count")
	default:
		return false
	}
}
