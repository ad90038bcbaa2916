package takeover

import (
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// prePauseAnnotation is where CAPZ keeps an ASO object's policy during a pause, and restores it from.
const prePauseAnnotation = "sigs.k8s.io/cluster-api-provider-azure-pre-pause-reconcile-policy"

// asoWorld is ASO's part of the world.
type asoWorld struct {
	// operator is nil if ASO is not deployed.
	operator *appsv1.Deployment
	// usersASO is set if ASO did not come with CAPZ.
	usersASO bool
	asoCRDs  []crd

	// made are CAPZ's objects, and foreign all others.
	made, foreign []asoObject
	// Of those that were made, the attached are not yet detached, the needed have a foreign one that
	// depends on them, and the doomed are not needed.
	attached, needed, doomed []asoObject
	// tied are those of the needed and the foreign that would still go with a cluster.
	tied []tiedObject
}

// asoObject is an ASO object, at the version in which it is stored.
type asoObject struct {
	*object
	// owner is the object of CAPZ that it was made for, or nil.
	owner *object
}

// id is empty until ASO has seen the resource in Azure.
func (o asoObject) id() arm.ID { return arm.ID(stringAt(o.object, "status", "id")) }

// taggedFor reports whether the resource had a Cluster's ownership tag when ASO last read it.
func (o asoObject) taggedFor(cluster string) bool {
	tags, _, _ := unstructured.NestedStringMap(o.Object, "status", "tags")
	return arm.Live{Tags: tags}.Tag(converge.ClusterTagPrefix+cluster) == "owned"
}

func (o asoObject) cluster() string { return capi.ClusterName(o.owner) }

// hasOutdatedMark holds for an object that a takeover detached, and that CAPZ has been given back since.
func (w *world) hasOutdatedMark(o asoObject) bool {
	return w.runsCAPZ() && o.owner != nil && capi.Annotated(o, installation.DetachedAnnotation)
}

func (t *takeover) surveyASO(ctx context.Context, w *world) error {
	err := installation.Each(ctx, t.Client, deploymentKind, func(d *appsv1.Deployment) {
		w.operator, w.usersASO = d, w.usersASO || d.Labels[installation.ProviderLabel] != installation.Provider
	}, client.MatchingFields{"metadata.name": installation.ASODeployment})
	if err != nil {
		return fmt.Errorf("finding ASO: %w", err)
	}
	w.asoCRDs = t.crds.aso
	for _, crd := range w.asoCRDs {
		w.usersASO = w.usersASO || crd.webhookNamespace != "" && crd.webhookNamespace != w.namespace()
		objects, err := t.listStored(ctx, crd)
		if err != nil {
			return err
		}
		for _, obj := range objects {
			if owner, made := installation.MakerOf(obj, w.objects); made {
				w.made = append(w.made, asoObject{obj, owner})
			} else {
				w.foreign = append(w.foreign, asoObject{object: obj})
			}
		}
	}

	needed := installation.NeededBy(w.foreign, w.made)
	for _, o := range w.made {
		if !installation.Detached(o) || w.hasOutdatedMark(o) {
			w.attached = append(w.attached, o)
		}
		if needed[o.GetUID()] {
			w.needed = append(w.needed, o)
		} else {
			w.doomed = append(w.doomed, o)
		}
	}
	w.tied, err = t.findTied(ctx, w)
	return err
}

// listStored reads at the storage version, which as a rule needs no conversion webhook.
func (t *takeover) listStored(ctx context.Context, crd crd, options ...client.ListOption) ([]*object, error) {
	objects, err := t.ListServed(ctx, crd.stored, options...)
	if migrate.NotServed(err) {
		if err := t.get(ctx, migrate.Reference(installation.CRDKind, crd)); err != nil {
			return nil, client.IgnoreNotFound(err)
		}
		return nil, stop("set served to true for the version that it stores, and see that it is established: kubectl edit crd "+quote(crd.Name),
			"CRD %s is not served, so it may have objects that cannot be seen", crd.Name)
	}
	if err != nil && crd.hooked && (strings.Contains(err.Error(), "conversion webhook") || apierrors.IsTooManyRequests(err)) {
		return nil, stop("start ASO. If it is gone for good, run: "+crd.unhookCommand(), "%v", err)
	}
	return objects, err
}

// changesASOObjects reports whether any is still to be detached, released or deleted.
func (w *asoWorld) changesASOObjects() bool { return len(w.attached)+len(w.tied)+len(w.doomed) > 0 }

// keepsASO reports whether someone besides CAPZ has a use for ASO.
func (w *asoWorld) keepsASO() bool { return w.usersASO || len(w.foreign) > 0 }

func (w *world) removesASO() bool {
	return !w.keepsASO() && (w.operator != nil || len(w.asoCRDs) > 0 || len(w.leftovers(installation.ASO)) > 0)
}

// asoIsAtWork reports whether ASO can finish what it has begun.
func (w *asoWorld) asoIsAtWork() bool { return w.operator != nil || w.usersASO }
