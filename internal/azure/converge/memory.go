package converge

import "time"

// Memory is what one reconcile of an object hands to the next. Losing it costs some requests and the detail of a
// message, but never correctness. The zero value is ready for use.
type Memory struct {
	reads      readMemory
	operations operationMemory
	actions    actionMemory
}

func (m *Memory) initialize() {
	if m.operations.running != nil {
		return
	}
	m.reads.created = map[string]time.Time{}
	m.reads.missed = map[string]time.Time{}
	m.operations.running = map[string]*operation{}
	m.operations.failures = map[attempt]*failure{}
	m.operations.sent = map[string]string{}
	m.actions.failures = map[string]*failure{}
}

// ResetBackoff lets every failed write be tried again at once. Call it when the object or its credentials have
// changed. The limits that package arm keeps for a throttled subscription still hold.
func (m *Memory) ResetBackoff() {
	for _, f := range m.operations.failures {
		f.allowRetry()
	}
	for _, f := range m.actions.failures {
		f.allowRetry()
	}
	clear(m.operations.sent)
}
