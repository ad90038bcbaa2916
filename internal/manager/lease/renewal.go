package lease

import "time"

// age is the time since a renewal, by both clocks. The monotonic clock may stand still while the machine is
// suspended, and the wall clock can be set back, so neither is enough alone.
type age struct{ monotonic, wall time.Duration }

// ageOf counts from RenewTime, which the election reads from this process's clocks before it sends the renewal.
// The time of the answer would be too late, since the process may have been frozen while it waited for that.
func ageOf(renewal record) age {
	now := time.Now()
	then := renewal.RenewTime.Time
	return age{monotonic: now.Sub(then), wall: now.Round(0).Sub(then.Round(0))}
}

// isGood reports whether a renewal of this age still keeps every standby waiting. Ending at the renew deadline
// leaves the rest of the lease for requests that are on their way.
func isGood(renewal record, renewDeadline time.Duration, a age) bool {
	// A standby compares renewals in whole seconds, so its wait may have begun with an earlier one in the same second.
	standbyWaits := time.Duration(renewal.LeaseDurationSeconds)*time.Second -
		time.Duration(renewal.RenewTime.Nanosecond())
	return max(a.monotonic, a.wall) < min(renewDeadline, standbyWaits)
}
