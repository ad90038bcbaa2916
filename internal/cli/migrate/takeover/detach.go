package takeover

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
	"github.com/capaz-project/capaz/v2/internal/text"
)

const restarted = "stop whatever starts CAPZ or changes ASO's objects, such as GitOps or an operator"

func (t *takeover) detach(ctx context.Context, w *world) (actions []migrate.Action, _ error) {
	if len(w.attached) == 0 {
		return nil, nil
	}
	h, err := t.inherit(ctx, w)
	switch {
	case err != nil:
		return nil, err
	case !t.Apply:
	case w.runsCAPZ():
		return nil, stop(restarted, "CAPZ has been scaled up again")
	case len(h.stops) > 0:
		return nil, h.stops
	case len(h.records) > 0:
		return nil, stop("run the command again", "CAPZ made more before it stopped; it is still to %s", h.records[0].What)
	}
	for _, o := range w.attached {
		actions = append(actions, t.Edit("set "+migrate.Label(o)+" to the reconcile policy skip", o.DeepCopy(), func(obj *object) error {
			if o.owner != nil && !isInline(o.owner) {
				migrate.Annotate(obj, prePauseAnnotation, string(h.policies[o.object])) // for CAPZ, should the user turn back
			}
			migrate.Annotate(obj, aso.PolicyAnnotation, string(aso.PolicySkip))
			migrate.Annotate(obj, installation.DetachedAnnotation, "true")
			return nil
		}))
	}
	return actions, nil
}

// unmark removes the marks of a takeover that was turned back, which would hold again once CAPZ has stopped.
func (t *takeover) unmark(w *world) (actions []migrate.Action) {
	for _, o := range w.made {
		if w.hasOutdatedMark(o) {
			actions = append(actions, t.Edit("remove the mark of an earlier takeover from "+migrate.Label(o), o.DeepCopy(), func(obj *object) error {
				migrate.Annotate(obj, installation.DetachedAnnotation, "")
				return nil
			}))
		}
	}
	return actions
}

func (t *takeover) deleteASOObjects(ctx context.Context, w *world) ([]migrate.Action, error) {
	if len(w.needed) > 0 {
		t.note("these objects of CAPZ's stay, under the policy skip, because other ASO objects depend on them: %s", names(w.needed))
	}
	if t.Apply && len(w.attached) > 0 {
		return nil, stop(restarted, "these have lost the policy skip, so deleting any could reach Azure: %s", names(w.attached))
	}
	// This step releases, since only its own survey is sure to agree with what it leaves undeleted.
	actions := t.release(w.tied)
	if len(w.doomed) == 0 {
		return actions, nil
	}
	rehomings, err := t.rehome(ctx, w.doomed)
	actions = append(actions, rehomings...)
	var objects []*object
	look := t.lookout(w)
	for _, o := range dependentsFirst(w.doomed) {
		objects = append(objects, o.object)
		actions = append(actions, migrate.Action{What: "delete " + migrate.Label(o), Do: func(ctx context.Context) error {
			if err := look(ctx, o.GetNamespace()); err != nil {
				return err
			}
			return t.discard(ctx, o)
		}})
	}
	remedy := "ASO's own finalizer is off them; see whose is not"
	return append(actions, t.Await("they are gone", remedy, t.until(objects, func(obj *object) string { return migrate.Label(obj) }))), err
}

// discard deletes an object only in the very state in which it was seen to be detached. It then does
// all that ASO does under skip, which is to drop its finalizer, since ASO may be gone.
func (t *takeover) discard(ctx context.Context, o asoObject) error {
	fresh := asoObject{object: migrate.Reference(o.GroupVersionKind(), o)}
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := t.get(ctx, fresh.object); err != nil {
			return err
		}
		if !installation.Detached(fresh) {
			return stop(restarted, "%s has lost the policy skip", migrate.Label(o))
		}
		if !deleting(fresh.object) {
			err := t.Client.Delete(ctx, fresh.object, client.Preconditions{ResourceVersion: new(fresh.GetResourceVersion())},
				client.PropagationPolicy(metav1.DeletePropagationBackground))
			if err != nil {
				return err
			}
		}
		return t.Edit("", fresh.object, func(obj *object) error {
			controllerutil.RemoveFinalizer(obj, installation.ASOFinalizer)
			return nil
		}).Do(ctx)
	}))
}

// rehome gives the Secrets and ConfigMaps that ASO wrote to the objects of CAPZ, or they would be collected as garbage.
func (t *takeover) rehome(ctx context.Context, doomed []asoObject) (actions []migrate.Action, _ error) {
	heirs, namespaces := map[types.UID]*object{}, map[string]bool{}
	for _, o := range doomed {
		if o.owner != nil {
			heirs[o.GetUID()], namespaces[o.GetNamespace()] = o.owner, true
		}
	}
	written := func(ref metav1.OwnerReference) bool { return heirs[ref.UID] != nil }
	visit := func(head *metav1.PartialObjectMetadata) {
		i := slices.IndexFunc(head.OwnerReferences, written)
		if i < 0 {
			return
		}
		heir := heirs[head.OwnerReferences[i].UID]
		if !isInline(heir) && strings.HasSuffix(head.Name, "-aso-kubeconfig") {
			return // CAPZ has its own copy, and nothing would renew this one
		}
		what := fmt.Sprintf("give %s to %s", migrate.Label(head), migrate.Label(heir))
		actions = append(actions, t.Edit(what, migrate.Reference(head.GroupVersionKind(), head), func(obj *object) error {
			obj.SetOwnerReferences(slices.DeleteFunc(obj.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
				return written(ref) || ref.UID == heir.GetUID()
			}))
			obj.SetOwnerReferences(append(obj.GetOwnerReferences(), metav1.OwnerReference{
				APIVersion: heir.GetAPIVersion(), Kind: heir.GetKind(), Name: heir.GetName(), UID: heir.GetUID(),
				Controller: new(metav1.GetControllerOf(obj) == nil),
			}))
			label(obj, capi.ClusterNameLabel, capi.ClusterName(heir))
			return nil
		}))
	}
	for _, namespace := range slices.Sorted(maps.Keys(namespaces)) {
		for _, kind := range []string{aso.SecretKind, aso.ConfigMapKind} {
			if err := installation.EachHead(ctx, t.Client, corev1.SchemeGroupVersion.WithKind(kind), visit, client.InNamespace(namespace)); err != nil {
				return nil, fmt.Errorf("listing the %ss of namespace %s: %w", kind, namespace, err)
			}
		}
	}
	return actions, nil
}

func label(obj metav1.Object, name, value string) {
	obj.SetLabels(overlaid(obj.GetLabels(), map[string]string{name: value}))
}

func names(objects []asoObject) string {
	labels := make([]string, len(objects))
	for i, o := range objects {
		labels[i] = migrate.Label(o)
	}
	return text.Several(labels)
}
