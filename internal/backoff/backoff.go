// Package backoff derives all of capaz's delays from one setting, so that they scale together.
package backoff

import "time"

// Longest is the longest that a problem goes without a retry.
const Longest = 5 * time.Minute

// Pace is the delay before a new problem is retried. The flag --reconciler-requeue sets it.
type Pace time.Duration

// DefaultPace keeps a VM's retries inside Azure's limit of four writes a minute.
const DefaultPace = Pace(15 * time.Second)

// Soon is the delay for what ends within seconds, and between polls for which Azure gives no Retry-After.
func (p Pace) Soon() time.Duration { return time.Duration(p) / 3 }

// AfterConflict is the delay after a write to Kubernetes has lost a race.
func (p Pace) AfterConflict() time.Duration { return min(p.Soon(), time.Second) }

// Lag is how long Azure's reads are given to catch up with a write.
func (p Pace) Lag() time.Duration { return 2 * time.Duration(p) }

// SecondOpinion is how long an operation that says that it is running is believed, before its resource is read.
func (p Pace) SecondOpinion() time.Duration { return 4 * p.Lag() }

// Backoff is the delay for a problem of the given age. It grows with the age and not with the number of attempts, so
// the end of a fault that lasted up to two minutes is noticed within 30 s, however often it was tried.
func (p Pace) Backoff(age time.Duration) time.Duration {
	return min(max(time.Duration(p), age/4), Longest)
}

// Poll is the delay for a wait of the given age that will end by itself.
func (p Pace) Poll(age time.Duration) time.Duration {
	return min(max(p.Soon(), age/4), p.Lag())
}

// EarlyRead is the delay between reads of a resource whose operation usually takes seconds. It is zero once the
// operation has lasted longer than that.
func (p Pace) EarlyRead(age time.Duration) time.Duration {
	if age >= time.Duration(p) {
		return 0
	}
	return max(time.Duration(p)/15, age/3)
}

// Patience is how long a reconcile may wait for servers before its worker goes on to other objects.
func (p Pace) Patience() time.Duration { return time.Duration(min(p, DefaultPace)) / 30 }

// Silence is how long a request goes unanswered before its object says so. It has a floor, because a faster pace does
// not make Azure faster.
func (p Pace) Silence() time.Duration { return max(2*min(p, DefaultPace).Soon(), 4*time.Second) }
