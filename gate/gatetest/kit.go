// Package gatetest installs, removes, re-versions and breaks CRDs under an operator that is being tested. It works on
// any API server, as a rule envtest's. Each call returns when the server shows the change, so a test has to wait only
// for its operator.
//
// Its package faultproxy makes chosen requests fail, hang or lag.
package gatetest

import (
	"context"
	"fmt"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Kit changes the CRDs of one API server. Its methods never change the CRDs that they are given. A wait ends with its
// context, or after three minutes.
type Kit struct {
	crds      apiextensionsv1.CustomResourceDefinitionInterface
	objects   dynamic.Interface
	discovery rest.Interface
}

// New returns a kit that signs in as config does, such as with the result of envtest's Start.
func New(config *rest.Config) (*Kit, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	config.WarningHandlerWithContext = rest.NoWarnings{}

	extensions, err := apiextensionsv1.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	objects, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &Kit{crds: extensions.CustomResourceDefinitions(), objects: objects, discovery: extensions.RESTClient()}, nil
}

// Install creates CRDs, or replaces their spec and labels, and waits until exactly their served versions are served.
func (k *Kit) Install(ctx context.Context, crds ...*CRD) error {
	for _, crd := range crds {
		if err := k.put(ctx, crd); err != nil {
			return fmt.Errorf("installing CRD %s: %w", crd.Name, err)
		}
	}
	for _, crd := range crds {
		for _, version := range crd.Spec.Versions {
			if err := k.awaitDiscovery(ctx, crd, version.Name, version.Served); err != nil {
				return err
			}
		}
	}
	return nil
}

func (k *Kit) put(ctx context.Context, crd *CRD) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		want := crd.DeepCopy()
		want.ResourceVersion = ""
		live, err := k.get(ctx, crd)
		if apierrors.IsNotFound(err) {
			_, err = k.crds.Create(ctx, want, metav1.CreateOptions{})
			return err
		}
		if err != nil {
			return err
		}
		live.Spec = want.Spec
		live.Labels = want.Labels
		_, err = k.crds.Update(ctx, live, metav1.UpdateOptions{})
		return err
	})
}

func (k *Kit) get(ctx context.Context, crd *CRD) (*CRD, error) {
	return k.crds.Get(ctx, crd.Name, metav1.GetOptions{})
}

// Serve makes an installed CRD serve exactly these versions, which may be none. A version that it lacks is added, with
// the schema of the one that it stores. Objects stay stored as they are.
func (k *Kit) Serve(ctx context.Context, crd *CRD, versions ...string) error {
	live, err := k.get(ctx, crd)
	if err != nil {
		return fmt.Errorf("changing the versions of CRD %s: %w", crd.Name, err)
	}
	for _, version := range versions {
		define(live, version)
	}
	for i := range live.Spec.Versions {
		live.Spec.Versions[i].Served = slices.Contains(versions, live.Spec.Versions[i].Name)
	}
	return k.Install(ctx, live)
}

// Delete starts the deletion of CRDs, and does not wait. Finalizers on their objects keep them terminating.
func (k *Kit) Delete(ctx context.Context, crds ...*CRD) error {
	for _, crd := range crds {
		if err := k.crds.Delete(ctx, crd.Name, metav1.DeleteOptions{}); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting CRD %s: %w", crd.Name, err)
		}
	}
	return nil
}

// Remove deletes CRDs with their objects, and waits until they have gone.
func (k *Kit) Remove(ctx context.Context, crds ...*CRD) error {
	if err := k.Delete(ctx, crds...); err != nil {
		return err
	}
	for _, crd := range crds {
		err := poll(ctx, func(ctx context.Context) error {
			live, err := k.get(ctx, crd)
			if err != nil {
				return client.IgnoreNotFound(err)
			}
			return fmt.Errorf("CRD %s is still there: %+v", crd.Name, live.Status.Conditions)
		})
		if err != nil {
			return err
		}
		for _, version := range crd.Spec.Versions {
			if err := k.awaitDiscovery(ctx, crd, version.Name, false); err != nil {
				return err
			}
		}
	}
	return nil
}

func (k *Kit) awaitDiscovery(ctx context.Context, crd *CRD, version string, served bool) error {
	return poll(ctx, func(ctx context.Context) error {
		var list metav1.APIResourceList
		err := k.discovery.Get().AbsPath("apis", crd.Spec.Group, version).Do(ctx).Into(&list)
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

// poll calls try until it succeeds. The limit is long because tests share small machines.
func poll(ctx context.Context, try func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	for {
		err := try(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w (last try: %w)", context.Cause(ctx), err)
		case <-time.After(20 * time.Millisecond):
		}
	}
}
