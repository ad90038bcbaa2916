package identity

import (
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
)

// reservation says which namespaces own an ambient credential. Tenants write their identities, and so can claim
// anything in them. What they cannot change is who came first, so the manager keeps that in its own namespace.
//
// While the credential is open, every namespace that names it becomes an owner, and no owner can shut out another.
// Once all of the owners' identities limit their namespaces, it is reserved, and other identities have no say.
// Only the manager's namespace, which is an administrator's, can reserve it against other owners.
type reservation struct {
	// owners are sorted. The manager's namespace is one without being listed.
	owners   []string
	reserved bool
	// managerLimit is set once a limit in the manager's namespace has replaced the owners.
	managerLimit bool
}

// applicant is an identity that names the credential, or ASO's global settings if they do and are limited.
type applicant struct {
	namespace string
	// open is set if it allows all namespaces.
	open    bool
	created time.Time
	// edited is set if it may have named another credential when it was created.
	edited bool
	// rule is the same text for applicants that allow the same namespaces.
	rule   string
	allows func(namespace string) (bool, error)
}

// reservationIn reads a Secret's annotations. One that only has consents is not settled yet.
func reservationIn(annotations map[string]string) (r reservation, settled bool) {
	owners, settled := annotations[infrav1.OwnersAnnotation]
	reserved, err := strconv.ParseBool(trim(annotations[infrav1.ReservedAnnotation]))
	return reservation{
		owners:       sortedSet(parseNamespaces(owners)),
		reserved:     reserved || err != nil,
		managerLimit: annotations[infrav1.ManagerLimitAnnotation] == "true",
	}, settled
}

func (r reservation) writeTo(secret *metav1.ObjectMeta) {
	metav1.SetMetaDataAnnotation(secret, infrav1.OwnersAnnotation, strings.Join(r.owners, ","))
	metav1.SetMetaDataAnnotation(secret, infrav1.ReservedAnnotation, strconv.FormatBool(r.reserved))
	metav1.SetMetaDataAnnotation(secret, infrav1.ManagerLimitAnnotation, strconv.FormatBool(r.managerLimit))
}

func (r reservation) equal(other reservation) bool {
	return r.reserved == other.reserved && r.managerLimit == other.managerLimit && slices.Equal(r.owners, other.owners)
}

func (r reservation) ownedBy(namespace, managerNamespace string) bool {
	_, found := slices.BinarySearch(r.owners, namespace)
	return found || namespace == managerNamespace
}

// amongOwners returns the applicants that have a say.
func (r reservation) amongOwners(applicants []applicant, managerNamespace string) []applicant {
	return slices.DeleteFunc(slices.Clone(applicants), func(c applicant) bool {
		return !r.ownedBy(c.namespace, managerNamespace)
	})
}

// updated applies the owners' current identities. If those leave the credential open, the referrer and the
// namespaces of all applicants become owners.
func (r reservation) updated(applicants []applicant, referrer, managerNamespace string) reservation {
	if limitedIn(managerNamespace, applicants) {
		if !r.managerLimit {
			r.owners = []string{managerNamespace}
		}
		r.reserved = true
		r.managerLimit = true
		return r
	}

	followOwners := func() {
		if theirs := r.amongOwners(applicants, managerNamespace); len(theirs) > 0 {
			r.reserved = !slices.ContainsFunc(theirs, isOpen)
		}
	}
	followOwners()
	if !r.reserved {
		r.managerLimit = false
		r.owners = sortedSet(slices.Concat(r.owners, namespacesOf(applicants), []string{referrer}))
		followOwners()
	}
	return r
}

// limitedIn reports whether a namespace has applicants, and none of them is open.
func limitedIn(namespace string, applicants []applicant) bool {
	theirs := slices.DeleteFunc(slices.Clone(applicants), func(c applicant) bool { return c.namespace != namespace })
	return len(theirs) > 0 && !slices.ContainsFunc(theirs, isOpen)
}

// firstReservation settles a credential that has no stored reservation, as after an upgrade. Several namespaces may
// reserve it by then. If nothing shows which is in the right, it has no owner until an administrator names one.
func firstReservation(applicants []applicant, managerNamespace string) (reservation, error) {
	opening := namespacesOf(slices.DeleteFunc(slices.Clone(applicants), func(c applicant) bool { return !c.open }))
	reserving := slices.DeleteFunc(slices.Clone(applicants), func(c applicant) bool {
		return slices.Contains(opening, c.namespace)
	})
	candidates := namespacesOf(reserving)
	switch {
	case slices.Contains(candidates, managerNamespace):
		return reservation{owners: []string{managerNamespace}, reserved: true}, nil
	case slices.ContainsFunc(applicants, func(c applicant) bool { return c.open && c.cameBefore(reserving) }):
		return reservation{}, nil
	case len(candidates) <= 1:
		return reservation{owners: candidates, reserved: len(candidates) == 1}, nil
	}

	agree, err := allowEachOther(reserving)
	if agree || err != nil {
		return reservation{owners: candidates, reserved: true}, err
	}
	for _, c := range reserving {
		if c.cameBefore(reserving) {
			return reservation{owners: []string{c.namespace}, reserved: true}, nil
		}
	}
	return reservation{reserved: true}, nil
}

// cameBefore reports whether c is sure to have named the credential before those of the others that are in
// other namespaces.
func (c applicant) cameBefore(others []applicant) bool {
	return !c.edited && !slices.ContainsFunc(others, func(other applicant) bool {
		return other.namespace != c.namespace && !other.created.After(c.created)
	})
}

// allowEachOther holds where one identity has been copied into each of the namespaces that it allows.
func allowEachOther(applicants []applicant) (bool, error) {
	namespaces := namespacesOf(applicants)
	asked := map[string]bool{}
	for _, c := range applicants {
		if asked[c.rule] {
			continue // A selector costs a request for each namespace.
		}
		asked[c.rule] = true
		for _, namespace := range namespaces {
			if allowed, err := c.allows(namespace); !allowed {
				return false, err
			}
		}
	}
	return true, nil
}

func anyAllows(applicants []applicant, namespace string) (bool, error) {
	for _, c := range applicants {
		if allowed, err := c.allows(namespace); allowed || err != nil {
			return allowed, err
		}
	}
	return false, nil
}

func isOpen(c applicant) bool { return c.open }

func namespacesOf(applicants []applicant) []string {
	namespaces := make([]string, len(applicants))
	for i, c := range applicants {
		namespaces[i] = c.namespace
	}
	return sortedSet(namespaces)
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
