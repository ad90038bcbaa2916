package clusteridentity

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// pass is one reconcile of one identity.
type pass struct {
	*reconciler
	key      client.ObjectKey
	identity *infrav1.AzureClusterIdentity
	memory   *memory
	// after is when to look again.
	after time.Duration
}

// run writes in an order that a crash cannot spoil: a Secret has our finalizer only while the
// identity has one too, and an annotation that names that Secret.
func (p *pass) run(ctx context.Context) error {
	p.after = outcome.LongestBackoff // no watch sees files, or the labels of namespaces

	holders, err := p.holders(ctx)
	if err != nil {
		return err
	}
	finalizers := p.finalizersFor(holders)
	inUse := slices.ContainsFunc(finalizers, p.manages)
	var secret client.ObjectKey
	if inUse {
		secret, _ = p.env.Identities.SecretOf(p.identity)
	}

	if err := p.releaseSecretsBut(ctx, secret); err != nil {
		return err
	}
	if err := p.patchMetadata(ctx, finalizers, secret); err != nil {
		return err
	}
	if p.deleted() && !inUse {
		return nil
	}

	lasts, problem := p.env.Identities.Check(ctx, p.identity, p.secrets)
	p.lookAgainIn(lasts)
	note, err := p.holdSecret(ctx, secret, holders, problem == nil)
	if err != nil {
		return err
	}
	if problem == nil && note == "" {
		p.wakeWaiters()
		note, problem = p.env.Identities.Caveat(ctx, p.identity, p.secrets)
	}
	if p.deleted() {
		problem = outcome.Wait(infrav1.IdentityInUseReason, 0, "deleted, but kept until nothing uses it; %s", holders)
	}
	return p.report(ctx, problem, note)
}

// wakeWaiters acts once for each spec. The identity is among those that it wakes.
func (p *pass) wakeWaiters() {
	if now := (revision{p.identity.UID, p.identity.Generation}); p.memory.announced != now {
		p.memory.announced = now
		p.env.Identities.WakeWaiters(p.identity, p.secrets)
	}
}

// forget tidies up after an identity that is gone.
func (p *pass) forget(ctx context.Context) error {
	if err := p.releaseSecret(ctx, p.memory.held); err != nil {
		return err
	}
	p.env.Identities.Forget(p.key)
	p.secrets.Forget(p.key)
	p.memories.forget(p.key)
	return nil
}

func (p *pass) deleted() bool { return !p.identity.DeletionTimestamp.IsZero() }

func (p *pass) lookAgainIn(delay time.Duration) {
	if delay > 0 {
		p.after = min(p.after, delay)
	}
}

func (p *pass) patchMetadata(ctx context.Context, finalizers []string, secret client.ObjectKey) error {
	before := p.identity.DeepCopy()
	p.identity.Finalizers = finalizers
	delete(p.identity.Annotations, infrav1.HeldSecretAnnotation)
	if secret.Name != "" {
		metav1.SetMetaDataAnnotation(&p.identity.ObjectMeta, infrav1.HeldSecretAnnotation, secret.String())
	}
	if slices.Equal(before.Finalizers, finalizers) && maps.Equal(before.Annotations, p.identity.Annotations) {
		return nil
	}
	if err := p.env.Client.Patch(ctx, p.identity, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("updating the finalizers: %w", err)
	}
	p.memory.written = p.identity.ResourceVersion
	return nil
}
