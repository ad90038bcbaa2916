package reconcile

import (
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
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// errGone marks a write that found no object, as opposed to a read that found no dependency.
var errGone = errors.New("the object is gone")

// Patch stores the changes to metadata and spec, provided that nobody else has changed the object. It sends a JSON
// patch, because a merge patch would rewrite whole lists that belong to others.
func (r *Request) Patch(ctx context.Context) error {
	if sameButForStatus(r.stored, r.object) {
		return nil
	}
	ops, err := difference(r.stored, r.object)
	ops = slices.DeleteFunc(ops, inStatus)
	if err != nil || len(ops) == 0 {
		return err
	}
	answer := kinds.New(r.kind, r.Key())
	if err := r.send(ctx, answer, ops); err != nil {
		return err
	}
	r.catchUpWith(answer)
	return nil
}

// send applies operations to the stored version of the object, and reads the result into the answer.
func (r *Request) send(
	ctx context.Context, answer client.Object, ops []jsonpatch.Operation, options ...client.PatchOption,
) error {
	base := r.stored.GetResourceVersion()
	body, err := json.Marshal(append(ops, jsonpatch.NewOperation("replace", "/metadata/resourceVersion", base)))
	if err != nil {
		return err
	}

	err = r.kube.Client.Patch(ctx, answer, client.RawPatch(types.JSONPatchType, body), options...)
	switch {
	case apierrors.IsNotFound(err):
		return errors.Join(errGone, err)
	case apierrors.IsInvalid(err) && r.changedSince(ctx, base):
		// The API server applies a patch before it compares versions, so a lost race can look like an invalid patch.
		return apierrors.NewConflict(schema.GroupResource{}, r.object.GetName(), err)
	case err != nil:
		return fmt.Errorf("updating the object: %w", err)
	}
	r.memory.writes.add(write{from: base, to: answer.GetResourceVersion()})
	return nil
}

// changedSince reports whether the object has been changed or deleted since that version.
func (r *Request) changedSince(ctx context.Context, version string) bool {
	current := kinds.New(r.kind, r.Key())
	err := r.kube.Cache.Live().Get(ctx, r.Key(), current)
	return apierrors.IsNotFound(err) || err == nil && current.GetResourceVersion() != version
}

// catchUpWith takes the new versions from the answer to a patch. The conditions move on to the new generation, because
// the controller's own write leaves nothing unobserved.
func (r *Request) catchUpWith(answer client.Object) {
	r.object.SetResourceVersion(answer.GetResourceVersion())
	r.object.SetGeneration(answer.GetGeneration())
	if obj, ok := r.object.(conditions.Object); ok {
		all := obj.GetConditions()
		for i := range all {
			if all[i].ObservedGeneration == r.stored.GetGeneration() {
				all[i].ObservedGeneration = answer.GetGeneration()
			}
		}
	}
	stored := copyOf(r.object)
	setStatus(stored, r.stored)
	r.stored = stored
}

// RemoveFinalizer lets an object go, and stores its other changes with that.
func (r *Request) RemoveFinalizer(ctx context.Context, finalizer string) error {
	controllerutil.RemoveFinalizer(r.object, finalizer)
	return r.Patch(ctx)
}

// PatchStatus stores the changes to the status, and tells of those to the conditions.
func (r *Request) PatchStatus(ctx context.Context) error {
	answer, err := r.kube.patchStatus(ctx, r.kind, r.stored, r.object)
	if apierrors.IsNotFound(err) {
		return errors.Join(errGone, err)
	}
	if err != nil {
		return err
	}
	if answer != nil {
		r.memory.writes.add(statusWrite(r.stored, answer))
		r.memory.pruned = prunedBetween(r.object, answer)
		changedNothing := answer.GetResourceVersion() == r.stored.GetResourceVersion()
		if changedNothing && !r.kube.DryRun() {
			r.memory.writes.addNeedless(answer.GetResourceVersion())
		}
	}
	r.announce(ctx)
	return nil
}

// statusWrite is the step that a patch of the status has made. Such a patch applies to whichever version is stored, so
// its answer may hold someone else's change too. The step then starts at an unknown version, and explains no event.
func statusWrite(before, answer client.Object) write {
	step := write{to: answer.GetResourceVersion()}
	if sameMetadata(before, answer) {
		step.from = before.GetResourceVersion()
	}
	return step
}

// DiscardStatus undoes the changes to the status.
func (r *Request) DiscardStatus() { setStatus(r.object, copyOf(r.stored)) }

// PatchStatus stores a change to the status of another object than the one that is being reconciled. It is no error if
// that has gone.
func (k *Kube) PatchStatus(ctx context.Context, kind *gate.Kind, before, after client.Object) error {
	_, err := k.patchStatus(ctx, kind, before, after)
	return client.IgnoreNotFound(err)
}

// patchStatus returns the API server's answer, or nil if there was nothing to write.
func (k *Kube) patchStatus(ctx context.Context, kind *gate.Kind, before, after client.Object) (client.Object, error) {
	if reflect.DeepEqual(before, after) {
		return nil, nil
	}
	ops, err := difference(before, after)
	if err != nil {
		return nil, err
	}
	prunes := k.hasCAPZsCRD(ctx, kind, before)
	wouldBeKept := func(op jsonpatch.Operation) bool { return inStatus(op) && (!prunes || !beyondCAPZ(op.Path)) }
	if !slices.ContainsFunc(ops, wouldBeKept) {
		return nil, nil
	}
	patch := client.MergeFrom(before)
	if kinds.Of(kind).ManagedElsewhere(before) {
		// The status is another program's, which must not lose a later write to our restating an earlier one.
		patch = client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
	}
	answer := copyOf(after)
	if err := k.Client.Status().Patch(ctx, answer, patch); err != nil {
		return nil, fmt.Errorf("updating the status: %w", err)
	}
	return answer, nil
}

func inStatus(op jsonpatch.Operation) bool { return strings.HasPrefix(op.Path, "/status") }

func difference(before, after client.Object) ([]jsonpatch.Operation, error) {
	a, errA := json.Marshal(before)
	b, errB := json.Marshal(after)
	if err := errors.Join(errA, errB); err != nil || string(a) == string(b) {
		return nil, err
	}
	return jsonpatch.CreatePatch(a, b)
}
