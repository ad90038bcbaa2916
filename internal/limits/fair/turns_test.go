package fair

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

var _ = DescribeTable("A routine turn", func(waited time.Duration, next string) {
	var woken []string
	ts := newTurns(1, func(req reconcile.Request) { woken = append(woken, req.Name) })
	ask := func(name string, routine bool) reconcile.Request {
		r := &reconciliation{waits: newWaits(time.Hour, time.Hour)}
		r.request.Namespace = "a"
		r.request.Name = name
		_ = ts.take(r, TurnRequest{Login: "a", Routine: routine})
		return r.request
	}
	holder := ask("holder", false)
	ts.all[ask("routine", true)].since = time.Now().Add(-waited)
	ask("urgent", false)
	ask("routine", true)

	ts.leave(holder)
	Expect(woken).To(Equal([]string{next}))
},
	Entry("lets a later one go first", time.Duration(0), "urgent"),
	Entry("keeps its place after a minute", time.Minute, "routine"),
)
