package clusteridentity

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/kube/reconcile"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// syncer is one reconcile of one identity.
type syncer struct {
	kube       *reconcile.Kube
	identities *identity.Resolver
	userKinds  []userKind

	request  *reconcile.Request
	identity *infrav1.AzureClusterIdentity
	memory   *memory
}

// sync writes in an order that a crash cannot spoil: a Secret has our finalizer only while the identity has one too,
// and an annotation that names that Secret.
func (s *syncer) sync(ctx context.Context) error {
	holders, err := s.holders(ctx)
	if err != nil {
		return err
	}
	finalizers := s.finalizersFor(holders)
	inUse := slices.ContainsFunc(finalizers, s.manages)
	var secret client.ObjectKey
	if inUse {
		secret, _ = s.identities.SecretOf(s.identity)
	}

	if err := s.releaseSecretsBut(ctx, secret); err != nil {
		return err
	}
	if err := s.patchMetadata(ctx, finalizers, secret); err != nil {
		return err
	}
	if s.deleted() && !inUse {
		return nil
	}

	lasts, problem := s.identities.Check(ctx, s.identity, s.request.Secrets)
	s.request.RequeueWithin(lasts)
	note, err := s.holdSecret(ctx, secret, holders, problem == nil)
	if err != nil {
		return err
	}
	if problem == nil && note == "" {
		s.requeueWaiters()
		note, problem = s.identities.Caveat(ctx, s.identity, s.request.Secrets)
	}
	if s.deleted() {
		problem = outcome.Wait(infrav1.IdentityInUseReason, s.kube.Pace.Lag(),
			"deleted, but kept until nothing uses it; %s", holders)
	}
	return s.report(ctx, problem, note)
}

func (s *syncer) deleted() bool { return !s.identity.DeletionTimestamp.IsZero() }

// requeueWaiters acts once for each spec, because the identity itself is among the objects that it requeues.
func (s *syncer) requeueWaiters() {
	if s.memory.announced != s.identity.Generation {
		s.memory.announced = s.identity.Generation
		s.identities.RequeueWaiters(s.identity, s.request.Secrets)
	}
}

func (s *syncer) patchMetadata(ctx context.Context, finalizers []string, secret client.ObjectKey) error {
	s.identity.Finalizers = finalizers
	delete(s.identity.Annotations, infrav1.HeldSecretAnnotation)
	if secret.Name != "" {
		metav1.SetMetaDataAnnotation(&s.identity.ObjectMeta, infrav1.HeldSecretAnnotation, secret.String())
	}
	return s.request.Patch(ctx)
}

// report sets Ready, and returns the problem. Without one, the note is Ready's message.
func (s *syncer) report(ctx context.Context, problem error, note string) error {
	ready := conditions.True(infrav1.ReadyCondition, infrav1.CredentialLoadedReason)
	ready.Message = note
	if halt := reconcile.HaltOf(problem); halt != nil {
		if halt.State == outcome.Failed {
			return problem // a failed read says nothing about the credential
		}
		ready = conditions.For(infrav1.ReadyCondition, halt)
	}
	s.request.SetReady(ready)
	if err := s.request.PatchStatus(ctx); err != nil {
		return err
	}
	return problem
}
