// Package keys keeps the random keys of records in Secrets, and makes each when it is first needed.
package keys

import (
	"context"
	"crypto/rand"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

const (
	dataKey      = "key"
	minKeyLength = 16
)

func random() record.Key { return record.Key(rand.Text()) }

// In returns the key that a Secret holds.
func In(secret *corev1.Secret) (record.Key, error) {
	if key := secret.Data[dataKey]; len(key) >= minKeyLength {
		return key, nil
	}
	return nil, outcome.Block(infrav1.SecretTakenReason,
		"capaz needs the name of Secret %s for a key of its own; have whoever made that Secret give it another name",
		client.ObjectKeyFromObject(secret))
}

// Create makes a Secret with a new key. If another worker has just made that Secret, it returns the key in it.
func Create(ctx context.Context, c client.Client, meta metav1.ObjectMeta) (record.Key, error) {
	secret := &corev1.Secret{ObjectMeta: meta, Immutable: new(true), Data: map[string][]byte{dataKey: random()}}
	err := c.Create(ctx, secret)
	if apierrors.IsAlreadyExists(err) {
		secret = &corev1.Secret{}
		err = c.Get(ctx, client.ObjectKey{Namespace: meta.Namespace, Name: meta.Name}, secret)
	}
	if err != nil {
		return nil, fmt.Errorf("creating Secret %s/%s: %w", meta.Namespace, meta.Name, err)
	}
	return In(secret)
}
