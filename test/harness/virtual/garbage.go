package virtual

import (
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// collectGarbage deletes the objects whose owners have all gone. From an object that has an owner left, it removes the
// references to the others.
func (s *Stack) collectGarbage() error {
	all := s.store.all()
	exists := map[types.UID]bool{}
	for _, r := range all {
		exists[r.uid] = true
	}
	gone := func(owner metav1.OwnerReference) bool { return !exists[owner.UID] }

	var errs []error
	for _, r := range all {
		if !slices.ContainsFunc(r.owners, gone) || r.beingDeleted() {
			continue
		}
		obj := r.DeepCopy()
		obj.SetOwnerReferences(slices.DeleteFunc(obj.GetOwnerReferences(), gone))
		if len(obj.GetOwnerReferences()) == 0 {
			errs = append(errs, s.Client.Delete(context.Background(), obj))
		} else {
			errs = append(errs, s.Client.Update(context.Background(), obj))
		}
	}
	return errors.Join(errs...)
}
