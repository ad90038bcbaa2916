package faultproxy_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
)

func TestProxy(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Fault proxy")
}

// startProxy stands before a server that answers 200 to everything. The function that it returns sends a GET.
func startProxy() (proxy *faultproxy.Proxy, get func(path string) string, stop func()) {
	upstream := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	proxy, err := faultproxy.Start(&rest.Config{Host: upstream.URL})
	if err != nil {
		panic(err)
	}
	signedIn, err := rest.HTTPClientFor(proxy.Config)
	if err != nil {
		panic(err)
	}
	get = func(path string) string {
		response, err := signedIn.Get(proxy.Config.Host + path)
		if err != nil {
			return "no answer"
		}
		defer response.Body.Close()
		return response.Status
	}
	return proxy, get, func() {
		proxy.Close()
		upstream.Close()
	}
}

var _ = DescribeTable("A request is recorded in the API's terms",
	func(path string, want faultproxy.Request) {
		proxy, get, stop := startProxy()
		defer stop()
		Expect(get(path)).To(Equal("200 OK"))
		seen := proxy.Requests(faultproxy.Everything())
		Expect(seen).To(HaveLen(1))
		seen[0].Query = nil
		Expect(seen[0]).To(Equal(want))
	},
	Entry(nil, "/apis/apps/v1", faultproxy.Request{Verb: "discover", Group: "apps", Version: "v1"}),
	Entry(nil, "/api/v1/pods?watch=true", faultproxy.Request{Verb: "watch", Version: "v1", Resource: "pods"}),
	Entry(nil, "/api/v1/namespaces/shop",
		faultproxy.Request{Verb: "get", Version: "v1", Resource: "namespaces", Name: "shop"}),
	Entry(nil, "/api/v1/namespaces/shop/pods",
		faultproxy.Request{Verb: "list", Version: "v1", Namespace: "shop", Resource: "pods"}),
)

func ExampleProxy_Inject() {
	proxy, get, stop := startProxy()
	defer stop()

	rule := proxy.Inject(faultproxy.Resource("secrets", "list").In("shop"),
		faultproxy.Status(http.StatusForbidden, "no"))
	fmt.Println(get("/api/v1/namespaces/shop/secrets"))
	fmt.Println(get("/api/v1/namespaces/other/secrets"))
	rule.Lift()
	fmt.Println(get("/api/v1/namespaces/shop/secrets"))
	fmt.Println(rule.Hits(), "of", len(proxy.Requests(faultproxy.Everything())))
	// Output:
	// 403 Forbidden
	// 200 OK
	// 200 OK
	// 1 of 3
}

func ExampleProxy_InjectTimes() {
	proxy, get, stop := startProxy()
	defer stop()

	proxy.InjectTimes(1, faultproxy.Discovery("apps").At("v1"), faultproxy.NoSuchPath())
	proxy.InjectTimes(1, faultproxy.Discovery(), faultproxy.Drop())
	for range 3 {
		fmt.Println(get("/apis/apps/v1"))
	}
	// Output:
	// no answer
	// 404 Not Found
	// 200 OK
}
