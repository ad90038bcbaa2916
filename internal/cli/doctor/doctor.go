package doctor

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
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

// A check reports its findings to the exam. Its error says what it could not see.
type check struct {
	name string
	run  func(*exam, context.Context) error
}

// checks are in the order of cause and effect.
var checks = []check{
	{"manager", (*exam).checkManagers},
	{"kinds", (*exam).checkKinds},
	{"controllers", (*exam).checkControllers},
	{"permissions", (*exam).checkPermissions},
	{"conversion-webhooks", (*exam).checkConversion},
	{"admission-webhooks", (*exam).checkAdmission},
	{"references", (*exam).checkReferences},
	{"identities", (*exam).checkIdentities},
	{"leftovers", (*exam).checkLeftovers},
	{"readiness", (*exam).checkReadiness},
}

// Checks names all the checks.
func Checks() (names []string) {
	for _, c := range checks {
		names = append(names, c.name)
	}
	return names
}

// exam holds what several checks need, so that it is read once.
type exam struct {
	*Cluster
	namespace string

	managers    []Manager
	managersErr error
	// installed is the Deployments, even where only a manager at a URL is examined.
	installed func() ([]Manager, error)
	crds      func() ([]crd, error)
	objects   map[string]func() ([]object, error)

	mu       sync.Mutex
	findings []Finding
}

// Examine makes the checks. What it may not or cannot read is in the report, and is no error.
func (c *Cluster) Examine(ctx context.Context, o Options) (*Report, error) {
	// A mistyped namespace would look healthy.
	if o.Namespace != "" {
		if err := c.client.Get(ctx, client.ObjectKey{Name: o.Namespace}, &corev1.Namespace{}); apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("namespace %s does not exist; correct --namespace", o.Namespace)
		}
	}
	e := &exam{Cluster: c, namespace: o.Namespace, objects: map[string]func() ([]object, error){}}
	e.crds = sync.OnceValues(func() ([]crd, error) { return c.readCRDs(ctx) })
	for _, kind := range reconciled {
		e.objects[kind.Name] = sync.OnceValues(func() ([]object, error) { return e.readObjects(ctx, kind) })
	}
	e.installed = sync.OnceValues(func() ([]Manager, error) { return c.Managers(ctx, o.Namespace) })
	if o.ManagerURL != nil {
		e.managers = []Manager{ManagerAt(ctx, o.ManagerURL)}
	} else {
		e.managers, e.managersErr = e.installed()
	}

	report := &Report{Managers: append([]Manager{}, e.managers...), Kinds: e.kinds(), Findings: []Finding{}, Skipped: []Skip{}}
	report.managersUnknown = e.managersErr != nil
	for _, check := range checks {
		if slices.Contains(o.Skip, check.name) {
			continue
		}
		e.findings = nil
		for _, err := range flatten(check.run(e, ctx)) {
			report.Skipped = append(report.Skipped, Skip{Check: check.name, Cause: err.Error()})
		}
		for _, finding := range e.findings {
			finding.Check = check.name
			report.Findings = append(report.Findings, finding)
		}
	}
	report.sort()
	return report, ctx.Err()
}

func (e *exam) found(severity Severity, reason string, object Object, message, remedy string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.findings = append(e.findings, Finding{Severity: severity, Reason: reason, Object: object, Message: message, Remedy: remedy})
}

func flatten(err error) (all []error) {
	joined, ok := err.(interface{ Unwrap() []error })
	switch {
	case err == nil:
		return nil
	case !ok:
		return []error{err}
	}
	for _, part := range joined.Unwrap() {
		all = append(all, flatten(part)...)
	}
	return all
}
