package machine

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

var conditionTypes = map[arm.Type]string{
	arm.VMs:               infrav1.VMRunningCondition,
	arm.Disks:             infrav1.DisksReadyCondition,
	arm.NetworkInterfaces: infrav1.NetworkInterfacesReadyCondition,
	arm.PublicIPs:         infrav1.PublicIPsReadyCondition,
	arm.InboundNATRules:   infrav1.InboundNATRulesReadyCondition,
	arm.AvailabilitySets:  infrav1.AvailabilitySetReadyCondition,
	arm.VMExtensions:      infrav1.BootstrapSucceededCondition,
	arm.RoleAssignments:   infrav1.VMIdentitiesReadyCondition,
}

// liveVM is what is reported of a VM. One from a list has no instance view, and is running.
type liveVM struct {
	Zones      []string
	Properties struct {
		InstanceView struct{ Statuses []struct{ Code string } }
	}
}

func (s steps) report(v *visit, id arm.ID, result converge.Result) error {
	m := v.Object
	s.reportResources(v, id, result)
	m.Status.LongRunningOperationStates = nil // CAPZ's; the resources themselves tell how they ended

	live := result.Observed.Get(id)
	if !result.Observed.Owns(id) {
		return s.reportGone(v, result.Err)
	}
	vm, err := arm.Decode[liveVM](live)
	if err != nil {
		return err
	}
	m.Status.VMState = infrav1.ProvisioningState(live.State)
	m.Status.FailureReason, m.Status.FailureMessage = "", ""
	m.Status.Interruptible = m.Spec.SpotVMOptions != nil
	if len(vm.Zones) > 0 {
		m.Status.FailureDomain = vm.Zones[0]
	}
	if live.Succeeded() {
		m.Spec.ProviderID = cmp.Or(m.Spec.ProviderID, plan.ProviderID(live.ID))
	}
	if result.Err != nil {
		return result.Err
	}

	if m.Status.Addresses, err = plan.Addresses(id, result.Observed); err != nil {
		return err
	}
	m.Status.Ready, m.Status.Initialization.Provisioned = true, true
	if halt := stopped(id, vm, m.Status.Interruptible); halt != nil {
		s.SetCondition(m, lifecycle.ConditionFor(infrav1.VMRunningCondition, halt))
		return halt
	}
	return nil
}

// reportResources gives VMIdentitiesReady to missing identities, since a VM that lists any has no role assignment.
func (s steps) reportResources(v *visit, id arm.ID, result converge.Result) {
	covered := conditionTypes
	if missing := plan.MissingIdentities(id, v.Object.Spec, result.Observed); len(missing) > 0 && result.Observed.Owns(id) {
		covered = maps.Clone(covered)
		delete(covered, arm.RoleAssignments)
		s.SetCondition(v.Object, lifecycle.ConditionFor(infrav1.VMIdentitiesReadyCondition, outcome.Block(infrav1.UserAssignedIdentityMissingReason,
			"%s lacks the managed identity %s; attach it in Azure, or replace the machine", id.Label(), strings.Join(missing, ", "))))
	}
	v.Report(result, covered)
}

// reportGone marks the machine failed, as CAPZ does, if err says that its VM has vanished. Unlike
// there, the mark is lifted should the VM turn up again.
func (s steps) reportGone(v *visit, err error) error {
	if halt := outcome.Of(err); halt != nil && halt.Reason == infrav1.ResourceGoneReason {
		status := &v.Object.Status
		status.Ready, status.VMState = false, infrav1.ProvisioningStateDeleted
		status.FailureReason, status.FailureMessage = infrav1.UpdateMachineError, halt.Message
		s.SetCondition(v.Object, lifecycle.ConditionFor(infrav1.VMRunningCondition, halt))
	}
	return err
}

// stopped is the halt for a VM that exists and does not run, or nil.
func stopped(id arm.ID, vm liveVM, spot bool) *outcome.Halt {
	for _, status := range vm.Properties.InstanceView.Statuses {
		power, _ := strings.CutPrefix(status.Code, "PowerState/")
		if !slices.Contains([]string{"stopping", "stopped", "deallocating", "deallocated"}, power) {
			continue
		}
		if spot {
			power += ", perhaps because Azure evicted it"
		}
		return outcome.Block(infrav1.VMStoppedReason, "%s is %s; start it in Azure, or delete the Machine so that it is replaced", id.Label(), power)
	}
	return nil
}
