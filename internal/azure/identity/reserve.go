package identity

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// maxReservations is how many reservations one namespace can have the manager create. They outlast its
// identities, and no quota of that namespace counts them.
const maxReservations = 1000

const reservationRole = "reservation"

// credentialRequest is one object's request for a credential.
type credentialRequest struct {
	requesters
	object  types.NamespacedName
	secrets SecretReader
	// role is the one in which the object refers to a reservation.
	role string
	// checking is set if the object is the identity itself, which keeps the reservation up to date.
	checking bool
	// fromASOSecret is set if a Secret names the credential. There may then be no identity that keeps the reservation
	// up to date.
	fromASOSecret bool
	// unmounted is set for a file that is not there. Nothing is stored then, or anyone could take paths by guessing.
	unmounted bool
}

// admitAmbient refuses a credential that is reserved for others, and otherwise notes who has named it.
func (r *Resolver) admitAmbient(ctx context.Context, credential ambient, req credentialRequest) error {
	if credential.isZero() || r.options.SingleNamespace {
		req.secrets.ReleaseAs(req.role, req.object)
		return nil
	}
	c := reservationCheck{
		Resolver:     r,
		requesters:   req.requesters,
		credential:   credential,
		identities:   r.options.AllIdentities,
		inManagerPod: r.inManagerPod(),
		settings: func(ctx context.Context) (asoSecret, error) {
			return r.asoSettings(ctx, req.secrets, req.object)
		},
	}
	lostRace := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err := retry.OnError(retry.DefaultRetry, lostRace, func() error { return c.admit(ctx, req) })
	if !r.inManagerPod() && apierrors.IsForbidden(err) {
		// An operator who may not read the reservation signs in with their own credential, and so gains nothing.
		return nil
	}
	return err
}

func (c reservationCheck) admit(ctx context.Context, req credentialRequest) error {
	secret, err := c.readReservation(ctx, c.credential, req)
	if err != nil {
		return err
	}
	stored, settled := reservationIn(secret.Annotations)
	if settled && !req.checking && stored.ownedBy(req.referrer, c.options.ManagerNamespace) {
		outdated, err := c.missesLimit(ctx, stored, req)
		if !outdated {
			// An owner stops watching the reservation. Otherwise each new owner would cause a reconcile of every
			// cluster and machine of the others.
			req.secrets.ReleaseAs(req.role, req.object)
			return err
		}
	}

	d, err := c.decide(ctx, secret)
	if err != nil {
		return err
	}
	exists := secret.Name != ""
	if c.options.Reservations != nil && !req.unmounted && (!settled || !d.equal(stored)) {
		err := c.store(ctx, secret, d.reservation)
		req.secrets.Invalidate(c.reservationKey(c.credential))
		// A manager that has no namespace to write in decides by the existing identities, and Caveat says so.
		if err != nil && !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) {
			return fmt.Errorf("storing the reservation of its credential: %w", err)
		}
		exists = exists || err == nil
	}
	if d.refusal == nil {
		return nil
	}
	d.refusal.Create = !exists
	return d.refusal
}

// missesLimit reports whether the global settings have a limit that the stored reservation does not reflect. Only
// a Secret in ASO's format needs this: a change to the settings has every identity checked, which stores the limit.
func (c reservationCheck) missesLimit(ctx context.Context, stored reservation, req credentialRequest) (bool, error) {
	if !req.fromASOSecret || stored.managerLimit {
		return false, nil
	}
	applicants, err := c.settingsApplicants(ctx)
	return limitedIn(c.options.ManagerNamespace, applicants), err
}

// readReservation returns an empty Secret if there is none.
func (r *Resolver) readReservation(
	ctx context.Context, credential ambient, req credentialRequest,
) (*corev1.Secret, error) {
	key := r.reservationKey(credential)
	switch secret, err := req.secrets.GetAs(ctx, req.role, key, req.object); {
	case err == nil:
		return secret, nil
	case apierrors.IsNotFound(err):
		return &corev1.Secret{}, nil
	case apierrors.IsForbidden(err) && r.inManagerPod():
		return nil, outcome.Block(infrav1.CredentialNotAllowedReason,
			"the manager may not read Secret %s, which says whose the credential is; "+
				"grant it get, create and patch on Secrets there", shortKey(key))
	default:
		return nil, fmt.Errorf("reading Secret %s: %w", shortKey(key), err)
	}
}

func (c reservationCheck) store(ctx context.Context, found *corev1.Secret, r reservation) error {
	writer := c.options.Reservations
	key := c.reservationKey(c.credential)
	secret := found.DeepCopy()
	secret.Namespace = key.Namespace
	secret.Name = key.Name
	r.writeTo(&secret.ObjectMeta)
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, infrav1.CredentialAnnotation, c.credential.String())
	if !metav1.HasLabel(secret.ObjectMeta, infrav1.ReservationLabel) {
		metav1.SetMetaDataLabel(&secret.ObjectMeta, infrav1.ReservationLabel, c.referrer)
	}
	if found.Name != "" {
		return writer.Patch(ctx, secret, client.MergeFromWithOptions(found, client.MergeFromWithOptimisticLock{}))
	}

	var made metav1.PartialObjectMetadataList
	made.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	ofReferrer := client.MatchingLabels{infrav1.ReservationLabel: c.referrer}
	if err := writer.List(ctx, &made, client.InNamespace(key.Namespace), ofReferrer); err != nil {
		return err
	}
	if len(made.Items) >= maxReservations {
		return outcome.Block(infrav1.CredentialNotAllowedReason,
			"its namespace has named %d client IDs and files, which is the limit; "+
				"have an administrator delete the unused Secrets with the label %s=%s in namespace %s",
			maxReservations, infrav1.ReservationLabel, c.referrer, key.Namespace)
	}
	return writer.Create(ctx, secret)
}

// RequeueWaiters queues all who wait for the credential that an identity names, since it may allow them now.
func (r *Resolver) RequeueWaiters(identity *infrav1.AzureClusterIdentity, secrets SecretReader) {
	if credential := ambientOf(identity.Spec, r.inManagerPod()); !credential.isZero() {
		secrets.Announce(r.reservationKey(credential))
	}
}
