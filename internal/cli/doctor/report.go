package doctor

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Report is the result of an examination. Scripts read its JSON.
type Report struct {
	Managers []Manager `json:"managers"`
	Kinds    []Kind    `json:"kinds"`
	// Findings are sorted with the most severe first.
	Findings []Finding `json:"findings"`
	Skipped  []Skip    `json:"skipped"`

	managersUnknown bool
}

// Severity grades a finding.
type Severity string

// The severities.
const (
	// Error is for what does not work, or puts Azure resources at risk.
	Error Severity = "error"
	// Warning is for what works and should be mended.
	Warning Severity = "warning"
	// Info needs no action.
	Info Severity = "info"
)

var severities = []Severity{Error, Warning, Info}

// Finding is one problem. Check and Reason are stable; Message and Remedy are for people.
type Finding struct {
	Check    string   `json:"check"`
	Severity Severity `json:"severity"`
	Reason   string   `json:"reason"`
	Object   Object   `json:"object,omitzero"`
	Message  string   `json:"message"`
	Remedy   string   `json:"remedy"`
}

func newFinding(severity Severity, reason string, object Object, message, remedy string) Finding {
	return Finding{Severity: severity, Reason: reason, Object: object, Message: message, Remedy: remedy}
}

// Object is what a finding is about.
type Object struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func objectOf(kind string, o metav1.Object) Object {
	return Object{Kind: kind, Namespace: o.GetNamespace(), Name: o.GetName()}
}

func (o Object) String() string {
	return o.Kind + " " + strings.TrimPrefix(o.Namespace+"/"+o.Name, "/")
}

// Skip says that all or part of a check could not be made.
type Skip struct {
	Check string `json:"check"`
	Cause string `json:"cause"`
}

// NeedsAttention reports whether there is an error or a warning. A skipped check counts too, because it may hide one.
func (r *Report) NeedsAttention() bool {
	return len(r.Skipped) > 0 || slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Severity != Info })
}

func (r *Report) sort() {
	order := Checks()
	slices.SortFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(
			slices.Index(severities, a.Severity)-slices.Index(severities, b.Severity),
			slices.Index(order, a.Check)-slices.Index(order, b.Check),
			cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Remedy, b.Remedy),
			cmp.Compare(a.Object.String(), b.Object.String()), cmp.Compare(a.Message, b.Message))
	})
	slices.SortFunc(r.Skipped, func(a, b Skip) int {
		return cmp.Or(slices.Index(order, a.Check)-slices.Index(order, b.Check), cmp.Compare(a.Cause, b.Cause))
	})
	r.Findings = slices.Compact(r.Findings)
	r.Skipped = slices.Compact(r.Skipped)
}
