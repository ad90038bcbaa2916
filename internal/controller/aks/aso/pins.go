package aso

import (
	"context"
	"maps"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// checkPins halts rather than let an edit delete what it did not plainly remove. The plan's pins get the manifests that
// it did remove. The engine's guard then decides on each deletion.
func (m *manifests) checkPins(ctx context.Context, planned *aso.Plan) error {
	for _, pin := range planned.Displaced(m.pins()) {
		matters, err := m.mayExist(ctx, pin.ID)
		if err != nil {
			return err
		}
		if !matters {
			continue
		}
		if err := planned.CheckNotMoved(pin); err != nil {
			return err
		}
		if err := m.checkRemoval(ctx, planned, pin); err != nil {
			return err
		}
		planned.Pins.KeepRemoved(pin)
	}
	return nil
}

// mayExist is false for a resource that is not ours or was never created. A typo in its manifest can then be corrected.
func (m *manifests) mayExist(ctx context.Context, id arm.ID) (bool, error) {
	rec := m.request.Record
	if entry := rec.Entry(id); !entry.Pending || entry.Keep {
		return rec.Has(id), nil
	}
	live, err := m.engine(ctx).Observe(ctx, id)
	return live.Exists(), err
}

// checkRemoval keeps a resource that was detached, or whose manifest has moved to another object.
func (m *manifests) checkRemoval(ctx context.Context, planned *aso.Plan, pin aso.Pin) error {
	listers, err := m.around.OtherListers(ctx, pin.Name)
	if err != nil {
		return err
	}
	entry := m.request.Record.Entry(pin.ID)
	if !entry.Keep && len(listers) == 0 {
		return planned.CheckNotRenamed(pin, m.pins())
	}
	entry.Keep = true
	m.request.Record.Enter(entry.ID, entry.Terms)
	return nil
}

// forgetDeletedPins drops the pins of removed manifests whose resources have left the record.
func (m *manifests) forgetDeletedPins(ctx context.Context) error {
	pins := maps.Clone(m.pins())
	for _, pin := range pins.Removed() {
		if !m.request.Record.Has(pin.ID) {
			pins.Forget(pin)
		}
	}
	if len(pins) == len(m.pins()) {
		return nil
	}
	m.request.Record.SetDefaults(pins)
	return m.request.SaveRecord(ctx)
}
