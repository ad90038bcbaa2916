package gate

import (
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// activationQueue hands out no work once its activation has ended, and is
// emptied before it shuts down: what a queue holds then would stay counted in
// workqueue_depth for ever.
type activationQueue struct {
	priorityqueue.PriorityQueue[reconcile.Request]
	// started is called when a worker asks for work, so every source is up.
	started            func()
	ended, workersGone <-chan struct{}
}

func (q *activationQueue) GetWithPriority() (reconcile.Request, int, bool) {
	q.started()
	for {
		request, priority, shutdown := q.PriorityQueue.GetWithPriority()
		if shutdown || !isClosed(q.ended) {
			return request, priority, shutdown
		}
		q.Done(request)
	}
}

func (q *activationQueue) ShutDown() {
	defer q.PriorityQueue.ShutDown()
	for q.Len() > 0 {
		select {
		case <-q.workersGone:
			return
		case <-time.After(firstRetry):
		}
	}
}
