package claims

import (
	"context"
	"fmt"
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
)

// HeldElsewhere reports whether an object of another namespace has a resource on a verified record.
func (x Index) HeldElsewhere(ctx context.Context, id arm.ID) (bool, error) {
	all, err := x.On(ctx, id)
	if err != nil {
		return false, fmt.Errorf("cannot tell whose %s is: %w", id.Label(), err)
	}
	return slices.ContainsFunc(all, func(c record.Claim) bool {
		return !c.Unverified && c.Object.Namespace != x.Asker.GetNamespace()
	}), nil
}

// OtherHolder names the object that a resource without tags belongs to, unless that is the asker or none. It is the
// object whose record lists the resource and, of two such, the older. Own is the asker's record as it is now.
func (x Index) OtherHolder(ctx context.Context, id arm.ID, own *record.Record) (string, error) {
	all, err := x.On(ctx, id)
	for _, c := range all {
		if c.Own && own.Has(id) {
			break
		}
		if !c.Own && !c.DoubtfulTo(x.Asker.GetNamespace()) {
			return c.Holder(), nil
		}
	}
	if err != nil && !own.Has(id) {
		return "", fmt.Errorf("cannot tell whose %s is: %w", id.Label(), err)
	}
	return "", nil
}
