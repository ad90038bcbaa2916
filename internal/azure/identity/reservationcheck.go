package identity

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// reservationCheck asks whether some namespaces may use an ambient credential. The manager and the operator's
// tool decide alike, and differ in how they read.
type reservationCheck struct {
	*Resolver
	requesters
	credential ambient
	identities Lister
	settings   func(context.Context) (asoSecret, error)
	// inManagerPod is set where the manager's files can be seen.
	inManagerPod bool
}

func (r *Resolver) reservationKey(credential ambient) types.NamespacedName {
	return types.NamespacedName{Namespace: r.options.ManagerNamespace, Name: credential.secretName()}
}

// decision is the reservation as it should be stored, and what follows from it.
type decision struct {
	reservation
	// refusal is nil if the requesters may sign in.
	refusal *ConsentError
}

// decide takes the reservation's Secret, which is empty if there is none.
func (c reservationCheck) decide(ctx context.Context, secret *corev1.Secret) (decision, error) {
	applicants, err := c.applicants(ctx)
	if err != nil {
		return decision{}, err
	}
	manager := c.options.ManagerNamespace
	current, settled := reservationIn(secret.Annotations)
	if !settled {
		current, err = firstReservation(applicants, manager)
		if err != nil {
			return decision{}, err
		}
	}
	d := decision{reservation: current.updated(applicants, c.referrer, manager)}
	if d.ownedBy(c.referrer, manager) {
		return d, nil
	}

	var needing []string
	for _, namespace := range c.except(manager) {
		if d.ownedBy(namespace, manager) || listed(secret.Annotations, namespace) {
			continue
		}
		allowed, err := anyAllows(d.amongOwners(applicants, manager), namespace)
		if err != nil {
			return decision{}, err
		}
		if !allowed {
			needing = append(needing, namespace)
		}
	}
	if len(needing) > 0 {
		d.refusal = &ConsentError{
			Cause: c.cause(d.reservation), Secret: c.reservationKey(c.credential), Namespaces: needing,
		}
	}
	return d, nil
}

// cause words a refusal. It names neither the owners nor the file that a link led to, which a tenant may not learn.
func (c reservationCheck) cause(r reservation) string {
	what := "its client ID"
	if c.credential.file != "" {
		what = "its file"
	}
	if len(r.owners) == 0 {
		return what + " is reserved by several namespaces, and an administrator must decide"
	}
	return what + " is reserved for other namespaces, and needs an administrator's consent"
}

func (c reservationCheck) applicants(ctx context.Context) ([]applicant, error) {
	identities, err := c.identities(ctx)
	if err != nil {
		return nil, fmt.Errorf("finding out whether its credential is reserved: %w", err)
	}
	isFile := c.credential.file != ""
	var applicants []applicant
	for i := range identities {
		id := &identities[i]
		if (fileOf(id.Spec) != "") == isFile && ambientOf(id.Spec, c.inManagerPod) == c.credential {
			rule, _ := json.Marshal(id.Spec.AllowedNamespaces) // It was decoded from JSON.
			applicants = append(applicants, applicant{
				namespace: id.Namespace,
				rule:      string(rule),
				open:      allowsAll(id),
				created:   id.CreationTimestamp.Time,
				edited:    id.Generation > 1,
				allows:    func(namespace string) (bool, error) { return c.Allows(ctx, id, namespace) },
			})
		}
	}
	ofSettings, err := c.settingsApplicants(ctx)
	return append(applicants, ofSettings...), err
}

// settingsApplicants returns ASO's global settings, if they are an applicant. A limit on them would be void if others
// could name the same client in a Secret of their own.
func (c reservationCheck) settingsApplicants(ctx context.Context) ([]applicant, error) {
	if c.credential.file != "" {
		return nil, nil
	}
	settings, err := c.settings(ctx)
	if err != nil || !limited(settings.annotations) || settings.ambient() != c.credential {
		return nil, err
	}
	return []applicant{{
		namespace: settings.key.Namespace, open: listed(settings.annotations, "*"),
		allows: func(namespace string) (bool, error) { return listed(settings.annotations, namespace), nil },
	}}, nil
}
