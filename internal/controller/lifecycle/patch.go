package lifecycle

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// errVanished marks a write that found no object, as opposed to a read that found no dependency.
var errVanished = errors.New("the object is gone")

// patch stores the changes to metadata and spec, provided that nobody else has changed the object.
// It is a JSON patch, because a merge patch would rewrite whole lists that belong to others.
func (v *Visit[T]) patch(ctx context.Context) error {
	if sameButForStatus(v.stored, v.Object) {
		return nil
	}
	ops, err := difference(v.stored, v.Object)
	ops = slices.DeleteFunc(ops, func(op jsonpatch.Operation) bool { return strings.HasPrefix(op.Path, "/status") })
	if err != nil || len(ops) == 0 {
		return err
	}
	base := v.stored.GetResourceVersion()
	body, err := json.Marshal(append(ops, jsonpatch.NewOperation("replace", "/metadata/resourceVersion", base)))
	if err != nil {
		return err
	}

	answer := blank[T](v.Key())
	err = v.env.Client.Patch(ctx, answer, client.RawPatch(types.JSONPatchType, body))
	switch {
	case apierrors.IsNotFound(err):
		return errors.Join(errVanished, err)
	case apierrors.IsInvalid(err) && v.env.Gate.Live().Get(ctx, v.Key(), answer) == nil && answer.GetResourceVersion() != base:
		// The server applies a patch before it compares versions, so a lost race can look like this.
		return apierrors.NewConflict(schema.GroupResource{}, v.Object.GetName(), err)
	case err != nil:
		return fmt.Errorf("updating the object: %w", err)
	}

	v.memory.wrote(base, answer.GetResourceVersion())
	v.memory.generation = answer.GetGeneration()
	v.Object.SetResourceVersion(answer.GetResourceVersion())
	v.Object.SetGeneration(answer.GetGeneration())
	conditions := v.Object.GetConditions()
	for i := range conditions { // our own write leaves nothing unobserved
		if conditions[i].ObservedGeneration == v.stored.GetGeneration() {
			conditions[i].ObservedGeneration = answer.GetGeneration()
		}
	}
	v.stored = withStatusOf(v.stored, copyOf(v.Object))
	return nil
}

func (v *Visit[T]) patchStatus(ctx context.Context, kind *gate.Kind) error {
	answer, err := v.env.patchStatus(ctx, kind, v.stored, v.Object)
	if kept, written := answer.(T); written {
		v.memory.wrote(v.stored.GetResourceVersion(), kept.GetResourceVersion())
		v.memory.lost = lostBetween(v.Object, kept)
	}
	return err
}

// PatchStatus stores the status of after if it differs from that of before, and returns the
// resulting resource version.
func (e *Env) PatchStatus(ctx context.Context, kind *gate.Kind, before, after client.Object) (string, error) {
	answer, err := e.patchStatus(ctx, kind, before, after)
	return cmp.Or(answer, before).GetResourceVersion(), err
}

// patchStatus returns the API server's answer, or nil if nothing was written.
func (e *Env) patchStatus(ctx context.Context, kind *gate.Kind, before, after client.Object) (client.Object, error) {
	if reflect.DeepEqual(before, after) {
		return nil, nil
	}
	ops, err := difference(before, after)
	if err != nil {
		return nil, err
	}
	pruned := e.prunesStatus(ctx, kind, before)
	if !slices.ContainsFunc(ops, func(op jsonpatch.Operation) bool {
		return strings.HasPrefix(op.Path, "/status") && (!pruned || !beyondCAPZ(op.Path))
	}) {
		return nil, nil
	}
	answer := copyOf(after)
	if err := e.Client.Status().Patch(ctx, answer, client.MergeFrom(before)); err != nil {
		return nil, fmt.Errorf("updating the status: %w", err)
	}
	return answer, nil
}

// prunesStatus reports whether the CRD is CAPZ's, which drops the fields that capaz adds. Writing
// them again would never end. The sign is a condition of ours without its generation: CAPZ itself
// gives a true condition no reason.
func (e *Env) prunesStatus(ctx context.Context, kind *gate.Kind, stored client.Object) bool {
	obj, ok := stored.(Object)
	if !ok {
		return false
	}
	if labels, _, _ := e.Gate.Labels(ctx, kind); labels[capi.ContractV1beta2Label] != "" {
		return false
	}
	conditions := obj.GetConditions()
	return len(conditions) > 0 && conditions[0].Reason != "" && conditions[0].ObservedGeneration == 0
}

func beyondCAPZ(path string) bool {
	return strings.HasSuffix(path, "/observedGeneration") ||
		slices.Contains([]string{"/status/initialization", "/status/interruptible", "/status/failureDomain", "/status/capacity", "/status/nodeInfo",
			"/status/externalManagedControlPlane"}, path)
}

func difference(before, after client.Object) ([]jsonpatch.Operation, error) {
	a, errA := json.Marshal(before)
	b, errB := json.Marshal(after)
	if err := errors.Join(errA, errB); err != nil || string(a) == string(b) {
		return nil, err
	}
	return jsonpatch.CreatePatch(a, b)
}
