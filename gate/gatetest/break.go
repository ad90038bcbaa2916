package gatetest

import (
	"context"
	"errors"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// brokenVersion is where a broken CRD keeps its objects, so that every read needs a conversion.
const brokenVersion = "broken"

// Break makes every read and write of a CRD's objects fail, as a conversion webhook does when its pod is down, while
// discovery still lists the kind. The CRD must be served and have an object, since an empty list needs no conversion.
//
// Calling repair restores the CRD and its objects. Do that before you remove the CRD, whose objects cannot be deleted
// while it is broken.
func (k *Kit) Break(ctx context.Context, crd *CRD) (repair func(context.Context) error, err error) {
	whole, err := k.get(ctx, crd)
	if err == nil {
		err = k.checkBreakable(ctx, whole)
	}
	if err != nil {
		return nil, fmt.Errorf("breaking CRD %s: %w", crd.Name, err)
	}

	hook := StartConversionWebhook(nil)
	hook.Dead.Store(true)
	repair = func(ctx context.Context) error {
		defer hook.Close()
		return k.restore(ctx, whole)
	}
	if err := k.breakWith(ctx, whole, hook); err != nil {
		return nil, errors.Join(fmt.Errorf("breaking CRD %s: %w", crd.Name, err), repair(ctx))
	}
	return repair, nil
}

func (k *Kit) checkBreakable(ctx context.Context, crd *CRD) error {
	if crd.Spec.Conversion != nil && crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter {
		return errors.New("it has a conversion webhook; stop that instead")
	}
	list, err := k.served(crd).List(ctx, metav1.ListOptions{Limit: 1})
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	if err != nil || len(list.Items) == 0 {
		return errors.New("it serves no object; create one first")
	}
	return nil
}

func (k *Kit) breakWith(ctx context.Context, whole *CRD, hook *ConversionWebhook) error {
	broken, err := k.storeAt(ctx, whole, brokenVersion)
	if err != nil {
		return err
	}
	broken.Spec.Versions[len(broken.Spec.Versions)-1].Served = false
	hook.Converts(broken)
	if err := k.Install(ctx, broken); err != nil {
		return err
	}
	return poll(ctx, func(ctx context.Context) error {
		if _, err := k.served(whole).List(ctx, metav1.ListOptions{Limit: 1}); err == nil {
			return errors.New("its objects can still be listed")
		}
		return ctx.Err()
	})
}

func (k *Kit) restore(ctx context.Context, whole *CRD) error {
	if _, err := k.storeAt(ctx, whole, stored(whole).Name); err != nil {
		return fmt.Errorf("repairing CRD %s: %w", whole.Name, err)
	}
	// A version cannot leave the spec while the status says that objects are stored at it.
	patch := fmt.Appendf(nil, `{"status":{"storedVersions":[%q]}}`, stored(whole).Name)
	_, err := k.crds.Patch(ctx, whole.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	if err != nil {
		return fmt.Errorf("repairing CRD %s: %w", whole.Name, err)
	}
	return k.Install(ctx, whole)
}

// storeAt adds brokenVersion to a CRD, and moves its objects to a version. It returns what it installed.
func (k *Kit) storeAt(ctx context.Context, whole *CRD, storage string) (*CRD, error) {
	crd := whole.DeepCopy()
	define(crd, brokenVersion)
	for i := range crd.Spec.Versions {
		version := &crd.Spec.Versions[i]
		version.Storage = version.Name == storage
		version.Served = version.Served || version.Name == brokenVersion
	}
	if err := k.Install(ctx, crd); err != nil {
		return nil, err
	}
	// That version was not served before, so an answer at it shows that the server uses the new storage version.
	objects := k.objectsAt(crd, brokenVersion)
	return crd, poll(ctx, func(ctx context.Context) error {
		list, err := objects.List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, object := range list.Items {
			_, err := objects.Namespace(object.GetNamespace()).Update(ctx, &object, metav1.UpdateOptions{})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// served reaches a CRD's objects at the first version that it serves, or else at one that gives 404.
func (k *Kit) served(crd *CRD) dynamic.NamespaceableResourceInterface {
	for _, version := range crd.Spec.Versions {
		if version.Served {
			return k.objectsAt(crd, version.Name)
		}
	}
	return k.objectsAt(crd, stored(crd).Name)
}

func (k *Kit) objectsAt(crd *CRD, version string) dynamic.NamespaceableResourceInterface {
	return k.objects.Resource(
		schema.GroupVersionResource{Group: crd.Spec.Group, Version: version, Resource: crd.Spec.Names.Plural})
}
