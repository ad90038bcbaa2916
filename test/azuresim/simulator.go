package azuresim

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"sync"
	"time"

	"k8s.io/utils/clock"
)

// Identifiers for tests that need no others. Nothing is registered under them beforehand.
const (
	SubscriptionID = "11111111-2222-3333-4444-555555555555"
	TenantID       = "99999999-2222-3333-4444-555555555555"
	ClientID       = "88888888-2222-3333-4444-555555555555"
)

// Simulator is one Azure: every subscription of every cloud, and the directory that guards them.
type Simulator struct {
	types typeTable

	mu      sync.Mutex
	options Options
	now     time.Time // the clock, as read when the lock was taken
	serial  uint64

	store
	operations map[string]*operation
	running    []*operation
	directory  directory
	faults     []*Fault
	buckets    map[string]*bucket
	skuLists   map[string][]byte
	apiServers map[string]APIServer // by scope
	publicIPs  int
	journal    journal
	proxy      *proxy
}

// New returns an empty Azure. It is cheap, starts no goroutine and needs no Close unless it is started.
func New(options Options) *Simulator {
	if options.Clock == nil {
		options.Clock = clock.RealClock{}
	}
	return &Simulator{
		types:      modelledTypes(),
		options:    options,
		store:      newStore(),
		operations: map[string]*operation{},
		directory:  newDirectory(),
		buckets:    map[string]*bucket{},
		skuLists:   map[string][]byte{},
		apiServers: map[string]APIServer{},
		journal:    journal{created: map[string]int{}, deleted: map[string]int{}},
	}
}

// Configure changes the options of a simulator in use, for all who share it. Running operations keep their end.
func (s *Simulator) Configure(change func(*Options)) {
	defer s.enter()()
	change(&s.options)
	clear(s.skuLists)
}

// enter takes the lock, catches up with the clock and returns the function that gives the lock back.
func (s *Simulator) enter() (leave func()) {
	s.mu.Lock()
	s.now = s.options.Clock.Now()
	s.finishDueOperations()
	return s.mu.Unlock
}

// newGUID is repeatable: the same requests in the same order get the same identifiers.
func (s *Simulator) newGUID() string {
	s.serial++
	sum := sha256.Sum256(binary.BigEndian.AppendUint64(nil, s.serial))
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}

func timestamp(t time.Time) string {
	return t.UTC().Format("2006-01-02T15:04:05.0000000-07:00")
}
