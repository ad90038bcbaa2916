package identity

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// inquiry asks whether some namespaces may use an ambient credential. The manager and the operator's
// tool decide alike, and differ in how they read.
type inquiry struct {
	*Resolver
	askers
	credential ambient
	identities Lister
	settings   func(context.Context) (asoSecret, error)
	// inContainer is set where the manager's files can be seen.
	inContainer bool
}

func (r *Resolver) reservationKey(credential ambient) types.NamespacedName {
	return types.NamespacedName{Namespace: r.options.ManagerNamespace, Name: credential.secretName()}
}

// verdict is the reservation as it should be stored, and what follows from it.
type verdict struct {
	reservation
	// refusal is nil if the askers may sign in.
	refusal *ConsentError
}

// decide takes the reservation's Secret, which is empty if there is none.
func (q inquiry) decide(ctx context.Context, secret *corev1.Secret) (verdict, error) {
	claims, err := q.claims(ctx)
	if err != nil {
		return verdict{}, err
	}
	manager := q.options.ManagerNamespace
	current, settled := reservationIn(secret.Annotations)
	if !settled {
		if current, err = firstReservation(claims, manager); err != nil {
			return verdict{}, err
		}
	}
	v := verdict{reservation: current.updated(claims, q.namer, manager)}
	if v.ownedBy(q.namer, manager) {
		return v, nil
	}

	var needing []string
	for _, namespace := range q.but(manager) {
		if v.ownedBy(namespace, manager) || listed(secret.Annotations, namespace) {
			continue
		}
		allowed, err := anyAllows(v.ownersClaims(claims, manager), namespace)
		if err != nil {
			return verdict{}, err
		}
		if !allowed {
			needing = append(needing, namespace)
		}
	}
	if len(needing) > 0 {
		v.refusal = &ConsentError{
			Cause: q.cause(v.reservation), Secret: q.reservationKey(q.credential), Namespaces: needing,
		}
	}
	return v, nil
}

// cause names neither the owners, nor the file that a link led to.
func (q inquiry) cause(r reservation) string {
	what := "its client ID"
	if q.credential.file != "" {
		what = "its file"
	}
	if len(r.owners) == 0 {
		return what + " is reserved by several namespaces, and an administrator must decide"
	}
	return what + " is reserved for other namespaces, and needs an administrator's consent"
}

func (q inquiry) claims(ctx context.Context) ([]claim, error) {
	identities, err := q.identities(ctx)
	if err != nil {
		return nil, fmt.Errorf("finding out whether its credential is reserved: %w", err)
	}
	isFile := q.credential.file != ""
	var claims []claim
	for i := range identities {
		id := &identities[i]
		if (fileOf(id.Spec) != "") == isFile && ambientOf(id.Spec, q.inContainer) == q.credential {
			rule, _ := json.Marshal(id.Spec.AllowedNamespaces) // it was decoded from JSON
			claims = append(claims, claim{
				namespace: id.Namespace, rule: string(rule), open: allowsAll(id),
				created: id.CreationTimestamp.Time, edited: id.Generation > 1,
				allows: func(namespace string) (bool, error) { return q.Allows(ctx, id, namespace) },
			})
		}
	}
	ofSettings, err := q.settingsClaims(ctx)
	return append(claims, ofSettings...), err
}

// settingsClaims has one claim or none. A limit on the global settings would be void if others could name the same
// client in a Secret of their own.
func (q inquiry) settingsClaims(ctx context.Context) ([]claim, error) {
	if q.credential.file != "" {
		return nil, nil
	}
	settings, err := q.settings(ctx)
	if err != nil || !limited(settings.annotations) || settings.ambient() != q.credential {
		return nil, err
	}
	return []claim{{
		namespace: settings.key.Namespace, open: listed(settings.annotations, "*"),
		allows: func(namespace string) (bool, error) { return listed(settings.annotations, namespace), nil },
	}}, nil
}
