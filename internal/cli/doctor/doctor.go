// Package doctor examines a management cluster, and says what is wrong and what would mend it. It only reads.
package doctor

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
)

// Options narrow an examination.
type Options struct {
	// Namespace limits the objects, and the managers to those in charge of it. Empty means all.
	Namespace string
	// ManagerURL, if set, is the probe address of the only manager to ask.
	ManagerURL *url.URL
	// Skip names checks to leave out.
	Skip []string
}

// A check adds its findings to the doctor. Its error says what it could not read, and may join several.
type check struct {
	name string
	run  func(*doctor, context.Context) error
}

// checks are in the order of cause and effect.
var checks = []check{
	{"manager", (*doctor).checkManagers},
	{"kinds", (*doctor).checkKinds},
	{"contracts", (*doctor).checkContracts},
	{"controllers", (*doctor).checkControllers},
	{"permissions", (*doctor).checkPermissions},
	{"conversion-webhooks", (*doctor).checkConversion},
	{"admission-webhooks", (*doctor).checkAdmission},
	{"references", (*doctor).checkReferences},
	{"identities", (*doctor).checkIdentities},
	{"leftovers", (*doctor).checkLeftovers},
	{"readiness", (*doctor).checkReadiness},
}

// Checks names all the checks.
func Checks() []string {
	names := make([]string, len(checks))
	for i, c := range checks {
		names[i] = c.name
	}
	return names
}

// doctor is one examination. It holds what several checks need, so that each thing is read once.
type doctor struct {
	*Cluster
	namespace string

	// managers are those to examine: the installed ones, or else the one at Options.ManagerURL.
	managers    []Manager
	managersErr error
	// byURL is set in the second case.
	byURL bool

	// These read on their first call. The keys of objects are the names of kinds.
	searched  func() installation.Search
	installed func() ([]Manager, error)
	crds      func() ([]crd, error)
	objects   map[string]func() ([]object, error)

	// findings are those of the check that is running.
	findings []Finding
}

// Examine runs the checks. What it may not or cannot read is listed in the report, and is no error.
func (c *Cluster) Examine(ctx context.Context, o Options) (*Report, error) {
	// A mistyped namespace would look healthy.
	if o.Namespace != "" {
		err := c.client.Get(ctx, client.ObjectKey{Name: o.Namespace}, &corev1.Namespace{})
		if apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("namespace %s does not exist; correct --namespace", o.Namespace)
		}
	}
	d := newDoctor(ctx, c, o)
	report := &Report{
		Managers:        append([]Manager{}, d.managers...),
		Kinds:           d.describeKinds(),
		Findings:        []Finding{},
		Skipped:         []Skip{},
		managersUnknown: d.managersErr != nil,
	}
	for _, check := range checks {
		if slices.Contains(o.Skip, check.name) {
			continue
		}
		d.findings = nil
		for _, err := range flatten(check.run(d, ctx)) {
			report.Skipped = append(report.Skipped, Skip{Check: check.name, Cause: err.Error()})
		}
		for _, finding := range d.findings {
			finding.Check = check.name
			report.Findings = append(report.Findings, finding)
		}
	}
	report.sort()
	return report, ctx.Err()
}

func newDoctor(ctx context.Context, c *Cluster, o Options) *doctor {
	d := &doctor{
		Cluster:   c,
		namespace: o.Namespace,
		byURL:     o.ManagerURL != nil,
		crds:      sync.OnceValues(func() ([]crd, error) { return c.readCRDs(ctx) }),
		objects:   map[string]func() ([]object, error){},
	}
	d.searched = sync.OnceValue(func() installation.Search {
		return installation.SearchManagers(ctx, c.client, o.Namespace)
	})
	d.installed = sync.OnceValues(func() ([]Manager, error) { return c.ask(ctx, d.searched()) })
	for _, kind := range reconciled {
		d.objects[kind.Name] = sync.OnceValues(func() ([]object, error) { return d.readObjects(ctx, kind) })
	}
	if d.byURL {
		d.managers = []Manager{ManagerAt(ctx, o.ManagerURL)}
	} else {
		d.managers, d.managersErr = d.installed()
	}
	return d
}

// add adds a finding. It must not be called from parallel work, which returns its findings instead.
func (d *doctor) add(severity Severity, reason string, object Object, message, remedy string) {
	d.findings = append(d.findings, newFinding(severity, reason, object, message, remedy))
}

// covers reports whether an object is in the namespace that is examined.
func (d *doctor) covers(obj metav1.Object) bool {
	return d.namespace == "" || obj.GetNamespace() == d.namespace
}

// flatten undoes errors.Join, at any depth.
func flatten(err error) []error {
	if err == nil {
		return nil
	}
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return []error{err}
	}
	var errs []error
	for _, part := range joined.Unwrap() {
		errs = append(errs, flatten(part)...)
	}
	return errs
}
