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

// mostReservations is how many reservations one namespace can have the manager create. They outlast its
// identities, and no quota of that namespace counts them.
const mostReservations = 1000

const reservationRole = "reservation"

// use is one object's wish to sign in.
type use struct {
	askers
	object types.NamespacedName
	feed   SecretReader
	// role is the one in which the object refers to a reservation.
	role string
	// checking is set if the object is the identity itself, which keeps the reservation up to date.
	checking bool
	// inline is set if a Secret names the credential, so that there may be no identity to do that.
	inline bool
	// unmounted is set for a file that is not there. Nothing is stored then, or anyone could take paths by guessing.
	unmounted bool
}

// admitAmbient refuses a credential that is reserved for others, and otherwise notes who has named it.
func (r *Resolver) admitAmbient(ctx context.Context, credential ambient, u use) error {
	if credential.isZero() || r.options.SingleNamespace {
		u.feed.ReleaseAs(u.role, u.object)
		return nil
	}
	q := inquiry{
		Resolver: r, askers: u.askers, credential: credential, identities: r.options.AllIdentities,
		inContainer: r.options.StandIn == nil,
		settings:    func(ctx context.Context) (asoSecret, error) { return r.asoSettings(ctx, u.feed, u.object) },
	}
	lostRace := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err := retry.OnError(retry.DefaultRetry, lostRace, func() error { return q.admit(ctx, u) })
	if r.options.StandIn != nil && apierrors.IsForbidden(err) {
		return nil // whoever may not read the reservation signs in as themselves, and gains nothing by this
	}
	return err
}

func (q inquiry) admit(ctx context.Context, u use) error {
	secret, err := q.readReservation(ctx, q.credential, u)
	if err != nil {
		return err
	}
	stored, settled := reservationIn(secret.Annotations)
	if settled && !u.checking && stored.ownedBy(u.namer, q.options.ManagerNamespace) {
		outdated, err := q.missesLimit(ctx, stored, u)
		if !outdated {
			// Otherwise each new owner would have every cluster and machine of the others compared with Azure.
			u.feed.ReleaseAs(u.role, u.object)
			return err
		}
	}

	v, err := q.decide(ctx, secret)
	if err != nil {
		return err
	}
	exists := secret.Name != ""
	if q.options.Reservations != nil && !u.unmounted && (!settled || !v.equal(stored)) {
		err := q.store(ctx, secret, v.reservation)
		u.feed.Invalidate(q.reservationKey(q.credential))
		// A manager that has no namespace to write in goes by the identities that there are, and Caveat says so.
		if err != nil && !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) {
			return fmt.Errorf("storing the reservation of its credential: %w", err)
		}
		exists = exists || err == nil
	}
	if v.refusal == nil {
		return nil
	}
	v.refusal.Create = !exists
	return v.refusal
}

// missesLimit reports whether the global settings have a limit that the stored reservation does not reflect. Only
// an inline use asks: a change to the settings has every identity checked, which stores the limit.
func (q inquiry) missesLimit(ctx context.Context, stored reservation, u use) (bool, error) {
	if !u.inline || stored.managerLimit {
		return false, nil
	}
	claims, err := q.settingsClaims(ctx)
	return limitedIn(q.options.ManagerNamespace, claims), err
}

// readReservation gives an empty Secret if there is none.
func (r *Resolver) readReservation(ctx context.Context, credential ambient, u use) (*corev1.Secret, error) {
	key := r.reservationKey(credential)
	switch secret, err := u.feed.GetAs(ctx, u.role, key, u.object); {
	case err == nil:
		return secret, nil
	case apierrors.IsNotFound(err):
		return &corev1.Secret{}, nil
	case apierrors.IsForbidden(err) && r.options.StandIn == nil:
		return nil, outcome.Block(infrav1.CredentialNotAllowedReason,
			"the manager may not read Secret %s, which says whose the credential is; "+
				"grant it get, create and patch on Secrets there", short(key))
	default:
		return nil, fmt.Errorf("reading Secret %s: %w", short(key), err)
	}
}

func (q inquiry) store(ctx context.Context, found *corev1.Secret, r reservation) error {
	writer, key, secret := q.options.Reservations, q.reservationKey(q.credential), found.DeepCopy()
	secret.Namespace, secret.Name = key.Namespace, key.Name
	r.writeTo(&secret.ObjectMeta)
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, infrav1.CredentialAnnotation, q.credential.String())
	if !metav1.HasLabel(secret.ObjectMeta, infrav1.ReservationLabel) {
		metav1.SetMetaDataLabel(&secret.ObjectMeta, infrav1.ReservationLabel, q.namer)
	}
	if found.Name != "" {
		return writer.Patch(ctx, secret, client.MergeFromWithOptions(found, client.MergeFromWithOptimisticLock{}))
	}

	var made metav1.PartialObjectMetadataList
	made.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	ofNamer := client.MatchingLabels{infrav1.ReservationLabel: q.namer}
	if err := writer.List(ctx, &made, client.InNamespace(key.Namespace), ofNamer); err != nil {
		return err
	}
	if len(made.Items) >= mostReservations {
		return outcome.Block(infrav1.CredentialNotAllowedReason,
			"its namespace has named %d client IDs and files, which is the limit; "+
				"have an administrator delete the unused Secrets with the label %s=%s in namespace %s",
			mostReservations, infrav1.ReservationLabel, q.namer, key.Namespace)
	}
	return writer.Create(ctx, secret)
}

// WakeWaiters queues all who wait for the credential that an identity names, since it may allow them now.
func (r *Resolver) WakeWaiters(identity *infrav1.AzureClusterIdentity, feed SecretReader) {
	if credential := ambientOf(identity.Spec, r.options.StandIn == nil); !credential.isZero() {
		feed.Announce(r.reservationKey(credential))
	}
}

// Caveat says why the allowedNamespaces of an identity that has passed Check does not keep others from its
// credential. It is empty if it does, or is not meant to.
func (r *Resolver) Caveat(
	ctx context.Context, identity *infrav1.AzureClusterIdentity, feed SecretReader,
) (string, error) {
	if r.options.SingleNamespace || r.options.Reservations == nil || allowsAll(identity) {
		return "", nil
	}
	credential := ambientOf(identity.Spec, true)
	if credential.isZero() {
		return "", nil
	}
	secret, err := r.readReservation(ctx, credential, checkOf(identity, feed))
	if err != nil {
		return "", err
	}
	key := r.reservationKey(credential)
	stored, settled := reservationIn(secret.Annotations)
	if !settled {
		return fmt.Sprintf("the manager cannot write Secret %s, so the credential is reserved only until this identity "+
			"is deleted or gets a rival; "+
			"see that the namespace exists, and grant list, create and patch on Secrets there", key), nil
	}
	if !stored.ownedBy(identity.Namespace, key.Namespace) {
		return "", nil
	}
	shared := !stored.reserved
	for _, owner := range stored.owners {
		if shared || owner == identity.Namespace || owner == key.Namespace {
			continue
		}
		allowed, err := r.Allows(ctx, identity, owner)
		if err != nil {
			return "", err
		}
		shared = !allowed
	}
	if !shared {
		return r.settingsCaveat(ctx, credential, checkOf(identity, feed))
	}
	return fmt.Sprintf("namespaces that this identity does not allow can use its credential, "+
		"since that is or was open to all; "+
		"an administrator decides whose it is, in annotation %s of Secret %s", infrav1.OwnersAnnotation, key), nil
}

// settingsCaveat is the Caveat for a client ID that is also in the global settings, which no reservation applies to.
func (r *Resolver) settingsCaveat(ctx context.Context, credential ambient, u use) (string, error) {
	if credential.file != "" {
		return "", nil
	}
	settings, err := r.asoSettings(ctx, u.feed, u.object)
	if err != nil || limited(settings.annotations) || settings.ambient() != credential {
		return "", err
	}
	return fmt.Sprintf("inline manifests of all namespaces can use its client ID, since that is also in Secret %s; "+
		"an administrator limits that Secret by listing namespaces in its annotation %sallowed",
		settings.key, infrav1.ConsentAnnotationPrefix), nil
}
