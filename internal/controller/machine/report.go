package machine

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	machineplan "github.com/capaz-project/capaz/v2/internal/plan/machine"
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

// liveVM is what is reported of a VM. One that comes from a list has no instance view, and is running.
type liveVM struct {
	Zones      []string
	Properties struct {
		InstanceView struct{ Statuses []struct{ Code string } }
	}
}

func report(r *lifecycle.Request, m *infrav1.AzureMachine, id arm.ID, result converge.Result) error {
	reportResources(r, m, id, result)
	m.Status.LongRunningOperationStates = nil // only CAPZ uses these
	if !result.Observed.Owns(id) {
		return reportIfGone(r, m, result.Err)
	}

	live := result.Observed.Get(id)
	vm, err := arm.Decode[liveVM](live)
	if err != nil {
		return err
	}
	m.Status.VMState = infrav1.ProvisioningState(live.State)
	setFailure(&m.Status, infrav1.MachineFailure{})
	m.Status.Interruptible = m.Spec.SpotVMOptions != nil
	if len(vm.Zones) > 0 {
		m.Status.FailureDomain = vm.Zones[0]
	}
	if live.Succeeded() {
		m.Spec.ProviderID = cmp.Or(m.Spec.ProviderID, live.ID.ProviderID())
	}
	if result.Err != nil {
		return result.Err
	}

	if m.Status.Addresses, err = machineplan.Addresses(id, result.Observed); err != nil {
		return err
	}
	m.Status.Ready = true
	m.Status.Initialization.Provisioned = true
	if halt := stopped(id, vm, m.Status.Interruptible); halt != nil {
		r.Kube.SetCondition(conditions.For(infrav1.VMRunningCondition, halt))
		return halt
	}
	return nil
}

// reportResources uses VMIdentitiesReady for missing user-assigned identities. A VM that lists any has no role
// assignment, which the condition otherwise covers.
func reportResources(r *lifecycle.Request, m *infrav1.AzureMachine, id arm.ID, result converge.Result) {
	covered := conditionTypes
	missing := machineplan.MissingIdentities(id, m.Spec, result.Observed)
	if len(missing) > 0 && result.Observed.Owns(id) {
		covered = maps.Clone(covered)
		delete(covered, arm.RoleAssignments)
		halt := outcome.Block(infrav1.UserAssignedIdentityMissingReason,
			"%s lacks the managed identity %s; attach it in Azure, or replace the machine",
			id.Label(), strings.Join(missing, ", "))
		r.Kube.SetCondition(conditions.For(infrav1.VMIdentitiesReadyCondition, halt))
	}
	r.Report(result, covered)
}

// reportIfGone marks the machine failed if err says that its VM has vanished, and returns err. Unlike in CAPZ, the mark
// is lifted if the VM turns up again.
func reportIfGone(r *lifecycle.Request, m *infrav1.AzureMachine, err error) error {
	if errors.Is(err, converge.ErrGone) {
		halt := outcome.Of(err)
		m.Status.Ready = false
		m.Status.VMState = infrav1.ProvisioningStateDeleted
		setFailure(&m.Status,
			infrav1.MachineFailure{FailureReason: infrav1.UpdateMachineError, FailureMessage: halt.Message})
		r.Kube.SetCondition(conditions.For(infrav1.VMRunningCondition, halt))
	}
	return err
}

// setFailure writes a failure in two places, because Cluster API 1.15 reads only the second under its v1beta2 contract.
func setFailure(status *infrav1.AzureMachineStatus, failure infrav1.MachineFailure) {
	status.FailureReason = failure.FailureReason
	status.FailureMessage = failure.FailureMessage
	status.Deprecated.V1Beta1 = failure
}

// stopped is the halt for a VM that exists and does not run, or nil.
func stopped(id arm.ID, vm liveVM, spot bool) *outcome.Halt {
	for _, status := range vm.Properties.InstanceView.Statuses {
		power := strings.TrimPrefix(status.Code, "PowerState/")
		if !slices.Contains([]string{"stopping", "stopped", "deallocating", "deallocated"}, power) {
			continue
		}
		if spot {
			power += ", perhaps because Azure evicted it"
		}
		return outcome.Block(infrav1.VMStoppedReason,
			"%s is %s; start it in Azure, or delete the Machine so that it is replaced", id.Label(), power)
	}
	return nil
}
