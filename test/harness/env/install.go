package env

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// InstallCRDs creates CRDs, or replaces their spec and labels, and waits until
// discovery shows exactly the versions that they serve.
func (s *Server) InstallCRDs(ctx context.Context, sets ...CRDs) error {
	crds := slices.Concat(sets...)
	if err := s.kit.Install(ctx, crds...); err != nil {
		return err
	}
	// Clients map kinds through the aggregated document, which is updated apart from the others.
	return Poll(ctx, func(ctx context.Context) error {
		for _, crd := range crds {
			kind := schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}
			for _, version := range crd.Spec.Versions {
				if !version.Served {
					continue
				}
				if _, err := s.Client.RESTMapper().RESTMapping(kind, version.Name); err != nil {
					return err
				}
			}
		}
		return ctx.Err()
	})
}

// DeleteCRDs starts the deletion of CRDs. Finalizers on their objects can hold it up.
func (s *Server) DeleteCRDs(ctx context.Context, sets ...CRDs) error {
	return s.kit.Delete(ctx, slices.Concat(sets...)...)
}

// RemoveCRDs deletes CRDs and waits until they have gone, from discovery too.
func (s *Server) RemoveCRDs(ctx context.Context, sets ...CRDs) error {
	return s.kit.Remove(ctx, slices.Concat(sets...)...)
}
