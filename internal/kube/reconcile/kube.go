// Package reconcile is what all of capaz's controllers have in common, and knows nothing of Azure. It reads the
// object, keeps a memory of it, stores its changes, sets its Ready condition and decides when to requeue it.
package reconcile

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/backoff"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/kube/secrets"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// Kube is the management cluster, as the controllers reach it.
type Kube struct {
	// Cache reads custom resources.
	Cache kinds.Cache
	// Client writes, and reads built-in kinds without a cache.
	Client  client.Client
	Events  record.EventRecorder
	Secrets *secrets.Store
	Clock   clock.PassiveClock
	Pace    backoff.Pace

	// Namespace, unless empty, is the only one that is watched.
	Namespace string
	// WatchFilter, unless empty, is the value of the watch filter label that objects must have.
	WatchFilter string
	// AssumedContract is the contract of the kinds whose CRDs may not be read.
	AssumedContract capi.Contract
	// Report is set only in a dry run, where it gives the report of the reconcile that a context belongs to. Client
	// then records writes in place of sending them.
	Report func(context.Context) DryRunReport
}

// DryRunReport takes what a dry run would otherwise put in conditions and events.
type DryRunReport interface {
	AddNote(text string)
	AddHalt(*outcome.Halt)
}

// noReport is the DryRunReport of a real reconcile.
type noReport struct{}

func (noReport) AddNote(string)        {}
func (noReport) AddHalt(*outcome.Halt) {}

// DryRun reports whether the controllers only tell what they would do.
func (k *Kube) DryRun() bool { return k.Report != nil }

// Handles reports whether an object passes the watch filter. Every identity does, because clusters of all filters
// share them.
func (k *Kube) Handles(obj metav1.Object) bool {
	_, isIdentity := obj.(*infrav1.AzureClusterIdentity)
	return isIdentity || k.WatchFilter == "" || obj.GetLabels()[capi.WatchFilterLabel] == k.WatchFilter
}
