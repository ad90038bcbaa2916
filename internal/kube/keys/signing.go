package keys

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capaz-project/capaz/v2/internal/azure/record"
)

// signingSecret is in the manager's namespace, where tenants cannot read it.
const signingSecret = "capaz-signing-key"

// Signing is the key with which a manager signs records. It is read once in the life of the process.
type Signing struct {
	client client.Client
	secret client.ObjectKey

	mu  sync.Mutex
	key record.Key
}

// NewSigning sends no request.
func NewSigning(c client.Client, managerNamespace string) *Signing {
	return &Signing{client: c, secret: client.ObjectKey{Namespace: managerNamespace, Name: signingSecret}}
}

// Key returns the key, and creates its Secret if there is none. A manager that may not keep that Secret uses a key in
// memory, and the next process verifies the records again.
func (s *Signing) Key(ctx context.Context) (record.Key, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.key != nil {
		return s.key, nil
	}
	key, err := s.stored(ctx)
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		log.FromContext(ctx).Info("Signing records with a key that lasts only as long as this process",
			"cause", err.Error())
		s.key = random()
		return s.key, nil
	}
	s.key = key
	return key, err
}

func (s *Signing) stored(ctx context.Context) (record.Key, error) {
	secret := &corev1.Secret{}
	switch err := s.client.Get(ctx, s.secret, secret); {
	case apierrors.IsNotFound(err):
		return Create(ctx, s.client, metav1.ObjectMeta{Namespace: s.secret.Namespace, Name: s.secret.Name})
	case err != nil:
		return nil, fmt.Errorf("reading Secret %s: %w", s.secret, err)
	}
	return In(secret)
}
