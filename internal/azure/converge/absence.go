package converge

import (
	"time"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// A 404 does not prove that a resource is absent. Reads lag behind a creation, and now and then Azure answers 404 for
// a resource that has long existed. A deletion that believed it would forget the resource, or delete the group around
// it. So a deletion needs two reads some time apart, or one read after a delete that Azure has reported done.

// noteCreated starts the time in which reads may not show a new resource.
func (r *reads) noteCreated(id arm.ID) { r.memory.created[id.Key()] = r.timer.now() }

// justCreated reports whether a resource is so new that reads may not show it yet.
func (r *reads) justCreated(id arm.ID) bool {
	created, noted := r.memory.created[id.Key()]
	return noted && r.timer.since(created) < r.timer.pace.Lag()
}

// noteDeleted lets one read confirm the absence of a resource whose deletion Azure has reported done.
func (r *reads) noteDeleted(id arm.ID) { r.memory.missed[id.Key()] = time.Time{} }

// noteMissed returns how long ago a resource was first found absent. The first call starts that time.
func (r *reads) noteMissed(id arm.ID) time.Duration {
	if _, missed := r.memory.missed[id.Key()]; !missed {
		r.memory.missed[id.Key()] = r.timer.now()
	}
	return r.timer.since(r.memory.missed[id.Key()])
}

// confirmAbsent halts until those of the resources that were not found have been absent for long enough.
func (r *reads) confirmAbsent(ids []arm.ID) error {
	if r.trustsAbsence {
		return nil
	}
	soon := r.timer.pace.Soon()
	var unconfirmed []arm.ID
	for _, id := range ids {
		if r.Get(id).Exists() {
			continue
		}
		if missedFor := r.noteMissed(id); missedFor < soon {
			unconfirmed = append(unconfirmed, id)
		}
	}
	if len(unconfirmed) == 0 {
		return nil
	}
	halt := outcome.Wait(infrav1.DeletingReason, soon, "making sure that %s does not exist", unconfirmed[0].Label())
	return withCause(halt, ErrAbsenceUnconfirmed)
}
