package takeover

import (
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// asoState is ASO's part of the state.
type asoState struct {
	// operator is ASO's Deployment, or nil.
	operator *installation.Operator
	// usersOwnASO is set if ASO did not come with CAPZ.
	usersOwnASO bool
	asoCRDs     []crd

	// ofCAPZ are the ASO objects that CAPZ made, and ofUser all the others.
	ofCAPZ, ofUser []asoObject
	// attached are those of CAPZ's that are not detached yet.
	attached []asoObject
	// needed are those of CAPZ's that one of the user's depends on. They stay, and the unneeded ones are deleted.
	needed, unneeded []asoObject
	// toRelease are the objects that stay, and that would still be deleted along with a cluster.
	toRelease []ownedObject
}

// asoObject is an ASO object, at the version in which it is stored.
type asoObject struct {
	*object
	// owner is the object of CAPZ that it was made for, or nil.
	owner *object
}

// id is empty until ASO has seen the resource in Azure.
func (o asoObject) id() arm.ID { return arm.ID(jsondoc.String(o.Object, "status.id")) }

// taggedFor reports whether the resource had a Cluster's ownership tag when ASO last read it.
func (o asoObject) taggedFor(cluster string) bool {
	tags, _, _ := unstructured.NestedStringMap(o.Object, "status", "tags")
	return arm.Live{Tags: tags}.Tag(graph.ClusterTagPrefix+cluster) == graph.Owned
}

func (o asoObject) cluster() string { return capi.ClusterName(o.owner) }

// writesOutputs reports whether ASO writes Secrets or ConfigMaps for an object, which it does under any policy.
func (o asoObject) writesOutputs() bool {
	return jsondoc.Get(o.Object, "spec.operatorSpec") != nil && !beingDeleted(o.object)
}

// ofUseToDependents leaves out the objects whose cluster has been deleted, and their resource too. Those count all the
// same if deleting them would take their dependents along.
func (s *asoState) ofUseToDependents(objects []asoObject) []asoObject {
	return slices.DeleteFunc(slices.Clone(objects), func(o asoObject) bool {
		return s.canOrphan() && o.owner == nil && condition(o.object, "Ready")["reason"] == "AzureResourceNotFound"
	})
}

func (t *takeover) readASO(ctx context.Context, s *state) error {
	operators, err := installation.Operators(ctx, t.Client)
	if err != nil {
		return err
	}
	if len(operators) > 0 {
		s.operator = &operators[len(operators)-1]
	}
	s.usersOwnASO = installation.HasOwnASO(operators)
	s.asoCRDs = t.crds.aso
	for _, crd := range s.asoCRDs {
		if crd.webhookNamespace != "" && crd.webhookNamespace != s.namespace() {
			s.usersOwnASO = true
		}
		objects, err := t.listStored(ctx, crd)
		if err != nil {
			return err
		}
		for _, obj := range objects {
			if owner, madeByCAPZ := installation.CAPZOwnerOf(obj, s.objects); madeByCAPZ {
				s.ofCAPZ = append(s.ofCAPZ, asoObject{obj, owner})
			} else {
				s.ofUser = append(s.ofUser, asoObject{object: obj})
			}
		}
	}

	needed := installation.NeededBy(s.ofUser, s.ofUseToDependents(s.ofCAPZ))
	for _, o := range s.ofCAPZ {
		if !installation.Detached(o) || s.hasOutdatedMark(o) {
			s.attached = append(s.attached, o)
		}
		if needed[o.GetUID()] {
			s.needed = append(s.needed, o)
		} else {
			s.unneeded = append(s.unneeded, o)
		}
	}
	s.toRelease, err = t.findToRelease(ctx, s)
	return err
}

// listStored reads a CRD's objects at the storage version, which as a rule needs no conversion webhook.
func (t *takeover) listStored(ctx context.Context, crd crd, options ...client.ListOption) ([]*object, error) {
	objects, err := t.ListServed(ctx, crd.stored, options...)
	switch {
	case err == nil:
		return objects, nil
	case installation.IsNotServed(err):
		if err := t.Refresh(ctx, migrate.Reference(installation.CRDKind, crd)); err != nil {
			return nil, client.IgnoreNotFound(err)
		}
		remedy := "set served to true for the version that it stores, and see that it is established: " +
			"kubectl edit crd " + migrate.Quote(crd.Name)
		return nil, stop(remedy, "CRD %s is not served, so it may have objects that cannot be seen", crd.Name)
	case crd.hasWebhook && (strings.Contains(err.Error(), "conversion webhook") || apierrors.IsTooManyRequests(err)):
		if !installation.IsASOCRD(crd) {
			return nil, stop("start CAPZ, whose webhook alone can read them", "%v", err)
		}
		return nil, stop("start ASO. If it is gone for good, run: "+crd.removeWebhookCommand(), "%v", err)
	}
	return nil, err
}

func (s *asoState) allASOObjects() []asoObject { return slices.Concat(s.ofCAPZ, s.ofUser) }

// asoObjectsOf returns those that CAPZ made for the objects of a Cluster.
func (s *asoState) asoObjectsOf(cluster *object) []asoObject {
	return slices.DeleteFunc(slices.Clone(s.ofCAPZ), func(o asoObject) bool {
		return o.owner == nil || o.GetNamespace() != cluster.GetNamespace() || o.cluster() != cluster.GetName()
	})
}

// hasOutdatedMark reports whether a takeover detached an object, and the user has gone back to CAPZ since.
func (s *state) hasOutdatedMark(o asoObject) bool {
	return s.runsCAPZ() && o.owner != nil && capi.Annotated(o, installation.DetachedAnnotation)
}

// changesASOObjects reports whether any is still to be detached, released, deleted or kept from writing outputs.
func (s *asoState) changesASOObjects() bool {
	return len(s.attached) > 0 || len(s.toRelease) > 0 || len(s.unneeded) > 0 ||
		slices.ContainsFunc(s.ofCAPZ, asoObject.writesOutputs)
}

// keepsASO reports whether someone besides CAPZ has a use for ASO.
func (s *asoState) keepsASO() bool { return s.usersOwnASO || len(s.ofUser) > 0 }

func (s *state) removesASO() bool {
	return !s.keepsASO() && (s.operator != nil || len(s.asoCRDs) > 0 || len(s.leftoversOf(installation.ASO)) > 0)
}

// hasASO reports whether there is an ASO that can finish what it has begun.
func (s *asoState) hasASO() bool { return s.operator != nil || s.usersOwnASO }
