package lifecycle

import (
	"context"
	"fmt"
	"maps"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/claims"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// readRecord leaves an empty record if it fails.
func (r *Request) readRecord(ctx context.Context) (err error) {
	r.Record = &record.Record{}
	if r.signingKey, err = r.env.SigningKey(ctx); err != nil {
		return err
	}
	r.Record, err = record.ReadSigned(r.object, r.signingKey)
	return err
}

// SaveRecord stores the record. The finalizer is added only with it, so an object that never reached Azure has nothing
// to hold up its deletion.
func (r *Request) SaveRecord(ctx context.Context) error {
	if err := record.WriteSigned(r.object, r.Record, r.signingKey); err != nil {
		return err
	}
	r.object.GetAnnotations()[capi.BlockMoveAnnotation] = "true"
	if !r.deleted() {
		controllerutil.AddFinalizer(r.object, r.kind.Finalizer)
	}
	return r.Kube.Patch(ctx)
}

// editRecordOf stores a change to the record of a parent, provided that nobody has changed the parent meanwhile.
func (r *Request) editRecordOf(ctx context.Context, parent client.Object, edit func(*record.Record)) error {
	theirs, err := record.ReadSigned(parent, r.signingKey)
	if err != nil {
		return err
	}
	before, _ := parent.DeepCopyObject().(client.Object)
	if err := record.WriteSigned(before, theirs, r.signingKey); err != nil {
		return err
	}
	edit(theirs)
	after, _ := parent.DeepCopyObject().(client.Object)
	err = record.WriteSigned(after, theirs, r.signingKey)
	if err != nil || maps.Equal(before.GetAnnotations(), after.GetAnnotations()) {
		return err
	}
	err = r.env.Kube.Client.Patch(ctx, after, client.MergeFromWithOptions(parent, client.MergeFromWithOptimisticLock{}))
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("updating the record of %s: %w", parent.GetName(), err)
	}
	return nil
}

// Claims is the index of all objects' records, as this object sees it.
func (r *Request) Claims() claims.Index {
	return claims.Index{
		Reader: r.env.Kube.Cache,
		Kinds:  kinds.Select(func(i kinds.Info) bool { return i.HasRecord() && i.Enabled(r.env.Features) }),
		Asker:  r.object,
		Key:    r.signingKey,
	}
}
