// Package lease sets up leader election, and tells whether this process can be sure that it still leads.
//
// Leader election alone cannot tell that. A leader that was frozen past its lease goes on working after it thaws, until
// its attempts to renew have timed out, although another replica has long taken over.
package lease

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/text"
)

type record = resourcelock.LeaderElectionRecord

var errLost = errors.New("this process has lost the lease, and does not take it back")

// Lock is the lock of a leader election, and notes each renewal and each failure that passes through it.
type Lock struct {
	resourcelock.Interface
	// RenewDeadline is that of the election, and the longest that one renewal is trusted.
	RenewDeadline time.Duration

	proxyFor proxyFunc

	mu sync.Mutex
	// renewal is the last that succeeded, or nil if the lease is not known to be ours.
	renewal *record
	// led is set once this process has held the lease.
	led bool
	// lost is set for good if the lease then has another holder, or none. The election would take a free lease back,
	// and reconciles that began before would then act on objects which another leader has changed or deleted.
	lost bool
	// failure is that of the last request, with its remedy.
	failure error
	// lastRead is the lease as the last read found it, or nil.
	lastRead []byte
}

// Failure says why the last request for the lease failed, or is empty.
func (l *Lock) Failure() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failure == nil {
		return ""
	}
	return text.OneLine(l.failure.Error())
}

// Check returns nil while the lease is good, and otherwise a wait.
func (l *Lock) Check() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.renewal != nil && isGood(*l.renewal, l.RenewDeadline, ageOf(*l.renewal)) {
		return nil
	}
	return outcome.Wait(infrav1.AzureUnavailableReason, 0,
		"waiting for the manager to renew its leader lease, without which it sends no write to Azure")
}

// Get implements resourcelock.Interface.
func (l *Lock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	found, raw, err := l.Interface.Get(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case apierrors.IsNotFound(err):
		l.renewal = nil // Any replica may now create the lease, without waiting.
	case err != nil:
		err = explain(err, l.proxyFor)
		l.failure = err
	case l.led && found.HolderIdentity != l.Identity():
		l.renewal = nil
		l.lost = true
	}
	// A read precedes each try to take the lease. One that finds nothing new must not hide that those tries fail.
	if err == nil && !bytes.Equal(raw, l.lastRead) {
		l.failure = nil
	}
	l.lastRead = raw
	return found, raw, err
}

// Create implements resourcelock.Interface.
func (l *Lock) Create(ctx context.Context, r resourcelock.LeaderElectionRecord) error {
	return l.noteWrite(l.store(ctx, r, l.Interface.Create))
}

// Update implements resourcelock.Interface.
func (l *Lock) Update(ctx context.Context, r resourcelock.LeaderElectionRecord) error {
	return l.noteWrite(l.store(ctx, r, l.Interface.Update))
}

func (l *Lock) noteWrite(err error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		l.failure = nil // To lose the race to another replica is no failure.
		return err
	}
	l.failure = explain(err, l.proxyFor)
	return l.failure
}

func (l *Lock) store(ctx context.Context, r record, send func(context.Context, record) error) error {
	if r.HolderIdentity != l.Identity() {
		// This releases the lease, which a standby may take before the answer comes.
		l.setRenewal(nil)
		return send(ctx, r)
	}
	if l.isLost() {
		return errLost
	}
	if err := send(ctx, r); err != nil {
		return err
	}
	l.setRenewal(&r)
	return nil
}

func (l *Lock) setRenewal(renewal *record) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.renewal = renewal
	if renewal != nil {
		l.led = true
	}
}

func (l *Lock) isLost() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lost
}
