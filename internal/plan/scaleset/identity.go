package scaleset

import (
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

const (
	// identitiesPin lists the identities that came from the spec, for as long as they are stated or attached. It has
	// the hashes of user-assigned ones, and systemAssigned.
	identitiesPin  = "identities"
	systemAssigned = string(armcompute.ResourceIdentityTypeSystemAssigned)
)

type (
	identityModel  = armcompute.VirtualMachineScaleSetIdentity
	userIdentities = map[string]*armcompute.UserAssignedIdentitiesValue
)

// mergeIdentities adds to the stated identities those that others have attached, and detaches those that the spec no
// longer has. It is nil if the spec has nothing to attach or detach.
func (d *draft) mergeIdentities(stated *identityModel) *identityModel {
	var fromSpec []string
	users := userIdentities{}
	for id, value := range plan.ValueOf(stated).UserAssignedIdentities {
		users[id] = value
		fromSpec = append(fromSpec, plan.ShortHash(arm.ID(id).Key()))
	}
	hasUser := len(users) > 0
	hasSystem := d.Spec.Identity == infrav1.VMIdentitySystemAssigned
	if hasSystem {
		fromSpec = append(fromSpec, systemAssigned)
	}

	pinned := plan.SplitList(d.OldPins[identitiesPin])
	var detached []string
	if !hasSystem && d.LiveIdentity.PrincipalID != "" {
		if slices.Contains(pinned, systemAssigned) {
			detached = append(detached, systemAssigned)
		} else {
			hasSystem = true
		}
	}
	for id := range d.LiveIdentity.UserAssignedIdentities {
		switch hash := plan.ShortHash(id.Key()); {
		case slices.Contains(fromSpec, hash):
			// It is in users already.
		case slices.Contains(pinned, hash):
			users[id.String()] = nil // a patch detaches an identity whose value is null
			detached = append(detached, hash)
		default:
			users[id.String()] = &armcompute.UserAssignedIdentitiesValue{}
			hasUser = true
		}
	}

	d.NewPins[identitiesPin] = plan.JoinList(sortedSet(slices.Concat(fromSpec, detached)))
	switch {
	case d.NewPins[identitiesPin] == "":
		return nil
	case hasSystem && hasUser:
		both := armcompute.ResourceIdentityTypeSystemAssignedUserAssigned
		return &identityModel{Type: &both, UserAssignedIdentities: users}
	case hasUser:
		return &identityModel{Type: new(armcompute.ResourceIdentityTypeUserAssigned), UserAssignedIdentities: users}
	case hasSystem:
		return &identityModel{Type: new(armcompute.ResourceIdentityTypeSystemAssigned)}
	}
	return &identityModel{Type: new(armcompute.ResourceIdentityTypeNone)}
}
