package env

import (
	"context"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// InstallCRDs creates CRDs, or replaces their spec and labels, and waits until
// discovery shows exactly the versions that they serve.
func (s *Server) InstallCRDs(ctx context.Context, sets ...CRDs) error {
	crds := slices.Concat(sets...)
	for _, crd := range crds {
		if err := s.putCRD(ctx, crd); err != nil {
			return fmt.Errorf("installing CRD %s: %w", crd.Name, err)
		}
	}
	for _, crd := range crds {
		for _, version := range crd.Spec.Versions {
			if err := s.awaitDiscovery(ctx, crd, version.Name, version.Served); err != nil {
				return err
			}
		}
	}
	// Clients map kinds through the aggregated document, which is updated apart from the others.
	return Poll(ctx, func(ctx context.Context) error {
		for _, crd := range crds {
			for _, version := range crd.Spec.Versions {
				if !version.Served {
					continue
				}
				if _, err := s.Client.RESTMapper().RESTMapping(groupKind(crd), version.Name); err != nil {
					return err
				}
			}
		}
		return ctx.Err()
	})
}

func (s *Server) putCRD(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		live := new(apiextensionsv1.CustomResourceDefinition)
		err := s.Client.Get(ctx, client.ObjectKeyFromObject(crd), live)
		if apierrors.IsNotFound(err) {
			return s.Client.Create(ctx, crd.DeepCopy())
		}
		if err != nil {
			return err
		}
		want := crd.DeepCopy()
		live.Spec = want.Spec
		live.Labels = want.Labels
		return s.Client.Update(ctx, live)
	})
}

// DeleteCRDs starts the deletion of CRDs. Finalizers on their objects can hold it up.
func (s *Server) DeleteCRDs(ctx context.Context, sets ...CRDs) error {
	for _, crd := range slices.Concat(sets...) {
		if err := s.Client.Delete(ctx, crd.DeepCopy()); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting CRD %s: %w", crd.Name, err)
		}
	}
	return nil
}

// RemoveCRDs deletes CRDs and waits until they have gone, from discovery too.
func (s *Server) RemoveCRDs(ctx context.Context, sets ...CRDs) error {
	if err := s.DeleteCRDs(ctx, sets...); err != nil {
		return err
	}
	for _, crd := range slices.Concat(sets...) {
		err := Poll(ctx, func(ctx context.Context) error {
			live := new(apiextensionsv1.CustomResourceDefinition)
			if err := s.Client.Get(ctx, client.ObjectKeyFromObject(crd), live); err != nil {
				return client.IgnoreNotFound(err)
			}
			return fmt.Errorf("CRD %s is still there: %+v", crd.Name, live.Status.Conditions)
		})
		if err != nil {
			return err
		}
		for _, version := range crd.Spec.Versions {
			if err := s.awaitDiscovery(ctx, crd, version.Name, false); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Server) awaitDiscovery(
	ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition, version string, served bool,
) error {
	return Poll(ctx, func(ctx context.Context) error {
		var list metav1.APIResourceList
		err := s.Clientset.Discovery().RESTClient().Get().AbsPath("apis", crd.Spec.Group, version).Do(ctx).Into(&list)
		if client.IgnoreNotFound(err) != nil {
			return err
		}
		listed := slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool {
			return r.Name == crd.Spec.Names.Plural
		})
		if listed != served {
			return fmt.Errorf("%s at %s: discovery says served=%t", crd.Name, version, listed)
		}
		return nil
	})
}

func groupKind(crd *apiextensionsv1.CustomResourceDefinition) schema.GroupKind {
	return schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}
}
