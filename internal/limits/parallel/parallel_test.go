package parallel_test

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/klog/v2"

	"github.com/capaz-project/capaz/v2/internal/limits/panics"
	"github.com/capaz-project/capaz/v2/internal/limits/parallel"
)

func TestParallel(t *testing.T) {
	RegisterFailHandler(Fail)
	klog.SetLogger(GinkgoLogr)
	RunSpecs(t, "Parallel work")
}

var _ = Describe("Work on several items", func() {
	DescribeTable("fails only the item that panics",
		func(divisors, quotients []int, failures []error) {
			results, errs := parallel.Map(divisors, func(n int) (int, error) { return 12 / n, nil })
			Expect(results).To(Equal(quotients))
			Expect(errs).To(Equal(failures))
		},
		Entry("among others", []int{1, 0, 3}, []int{12, 0, 4}, []error{nil, panics.ErrPanicked, nil}),
		Entry("alone", []int{0}, []int{0}, []error{panics.ErrPanicked}),
	)

	It("does eight at once, and the rest despite a failure", func() {
		var begun atomic.Int32
		failure := errors.New("no")
		proceed := make(chan struct{})
		ended := make(chan error)
		go func() {
			ended <- parallel.Each(make([]int, 20), func(int) error {
				begun.Add(1)
				<-proceed
				return failure
			})
		}()
		Eventually(begun.Load).WithTimeout(time.Minute).Should(BeEquivalentTo(8))
		Consistently(begun.Load).Should(BeEquivalentTo(8))
		close(proceed)
		Expect(<-ended).To(MatchError(failure))
		Expect(begun.Load()).To(BeEquivalentTo(20))
	})
})
