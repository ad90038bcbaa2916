package controllers_test

import (
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

// requests matches those of the fixture with this method and type; either may be empty.
func requests(method string, t azuresim.Type) azuresim.Match {
	return azuresim.Match{Scope: s.Subscription, Method: method, Type: t}
}

// sent polls the log for requests that match.
func sent(m azuresim.Match) func() azuresim.Log {
	return func() azuresim.Log { return azure.Requests(m.Scope).Matching(m) }
}

func puts() azuresim.Log { return sent(requests(http.MethodPut, ""))() }

func deletes() azuresim.Log { return sent(requests(http.MethodDelete, ""))() }

func notFound() azuresim.Error {
	return azuresim.Error{Status: http.StatusNotFound, Code: "ResourceNotFound"}
}

func seed(resources ...azuresim.Resource) {
	GinkgoHelper()
	Expect(azure.Seed(resources...)).To(Succeed())
}

func change(id string, edit func(azuresim.Resource)) {
	GinkgoHelper()
	Expect(azure.Update(id, edit)).To(Succeed())
}

// namesOf lists the fixture's resources of some types, or all of them.
func namesOf(types ...azuresim.Type) (names []string) {
	for _, resource := range azure.List(s.Subscription, types...) {
		names = append(names, resource.Name())
	}
	return names
}

func namesIn(id, path string) (names []string) {
	for _, item := range azure.Get(id).Items(path) {
		names = append(names, item.Name())
	}
	return names
}

func idsInAzure() (ids []string) {
	for _, r := range azure.List(s.Subscription) {
		ids = append(ids, r.ID())
	}
	return ids
}

// inAzure polls one value of a resource.
func inAzure(id, path string) func() any { return func() any { return azure.Get(id).At(path) } }

// setListLag delays, until the spec ends, when a new resource shows in its group's list.
func setListLag(lag time.Duration) {
	azure.Configure(func(o *azuresim.Options) { o.ListLag = lag })
	DeferCleanup(azure.Configure, func(o *azuresim.Options) { o.ListLag = 0 })
}
