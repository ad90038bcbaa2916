package backoff

import "time"

// Glance is a bridge.
func (p Pace) Glance(age time.Duration) time.Duration { return p.EarlyRead(age) }
