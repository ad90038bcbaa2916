package azuresim

import (
	"encoding/base64"
	"net/http"
)

// Instance is what a test may know of a VM of a scale set, in either mode. [Simulator.Get] has the rest.
type Instance struct {
	ID           string // under the scale set if that is Uniform, a plain VM's if it is Flexible
	InstanceID   string // a number, or the VM's name
	ComputerName string
	State        string
	Power        PowerState
	// Booted tells that its creation succeeded, so that it could have joined a cluster.
	Booted      bool
	LatestModel bool
	CustomData  string // what it booted with, decoded
}

// Instances is those of a scale set, the oldest first, including those that are being created or deleted.
func (s *Simulator) Instances(scaleSet string) []Instance {
	defer s.enter()()
	set := s.find(scaleSet)
	if set == nil {
		return nil
	}
	var instances []Instance
	for _, r := range s.instancesOf(set) {
		state, _ := s.vmState(r)
		instances = append(instances, Instance{
			ID:           r.id,
			InstanceID:   r.name,
			ComputerName: r.doc.Text(osProfile + ".computerName"),
			State:        state,
			Power:        r.power,
			Booted:       r.power != "" && !r.bootFailed,
			LatestModel:  r.model == set.model,
			CustomData:   customDataOf(r),
		})
	}
	return instances
}

// CustomData is what no request can read back, decoded: that of a VM or an instance, or of a scale set's model.
func (s *Simulator) CustomData(id string) string {
	defer s.enter()()
	if r := s.find(id); r != nil {
		return customDataOf(r)
	}
	return ""
}

func customDataOf(r *resource) string {
	path := customData
	if r.typ == ScaleSets {
		path = modelCustomData
	}
	encoded, _ := r.hidden[path].(string)
	decoded, _ := base64.StdEncoding.DecodeString(encoded) // only what a test seeds can be malformed
	return string(decoded)
}

// ModelsInUse is how many models the instances of a scale set are spread over. At ten, a Uniform set takes no new one.
func (s *Simulator) ModelsInUse(scaleSet string) int {
	defer s.enter()()
	if set := s.find(scaleSet); set != nil {
		return len(s.modelsInUse(set))
	}
	return 0
}

// SetCapacity scales a scale set as an autoscaler would. It takes as long as the options say, and meets
// FailNewInstances.
func (s *Simulator) SetCapacity(scaleSet string, capacity int) error {
	return s.withResource(scaleSet, func(set *resource) *Error {
		if set.typ != ScaleSets {
			return unsupported("a capacity", set.address)
		}
		if set.state == stateDeleting {
			return compute.busy(s, set, set.operation, http.MethodPut)
		}
		op := set.operation
		if op == nil {
			op = s.newOperation(nil, set)
			op.affected = []*resource{set}
			op.due = s.now.Add(s.durationOf(ScaleSets))
			s.start(op, stateUpdating)
		}
		s.setCapacity(set, capacity)
		s.adjustInstances(set, op, byTest)
		return nil
	})
}

// Evict does to a spot VM or instance what its eviction policy says: it is deallocated, or deleted, which lowers the
// capacity of its scale set.
func (s *Simulator) Evict(id string) error {
	return s.withResource(id, func(r *resource) *Error {
		if !r.doc.is("properties.evictionPolicy", "Delete") {
			return s.setPower(r, Deallocated)
		}
		s.remove(r, byTest)
		return nil
	})
}

// AddExtension puts an extension into the model of a scale set, as a policy's remediation would. That is a new model.
func (s *Simulator) AddExtension(scaleSet string, extension Resource) error {
	return s.Update(scaleSet, func(set Resource) { set.Append(modelExtensions, extension) })
}

// MonitorAgent is an extension that policies commonly add to scale sets.
func MonitorAgent() Resource {
	return Resource{"name": "Microsoft.Azure.Monitor.AzureMonitorLinuxAgent", "properties": Resource{
		"publisher": "Microsoft.Azure.Monitor", "type": "AzureMonitorLinuxAgent", "typeHandlerVersion": "1.0",
		"autoUpgradeMinorVersion": true, "enableAutomaticUpgrade": true, "suppressFailures": true,
		"settings": Resource{"GCS_AUTO_CONFIG": true},
	}}.clone()
}
