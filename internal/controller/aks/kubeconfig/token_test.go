package kubeconfig

import (
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestKubeconfig(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Kubeconfigs")
}

var _ = DescribeTable("A kubeconfig with aliases", func(times int, usable bool) {
	token := strings.Repeat("x", 30_000)
	config, ok := parse([]byte(`
current-context: &name demo
contexts: [{name: *name, context: {cluster: *name, user: *name}}]
clusters: [{name: *name, cluster: {server: "https://demo.example"}}]
users: [{name: *name, user: {token: &token ` + token + `, as-groups: [` + strings.Repeat("*token,", times) + `]}}]`))
	Expect(ok).To(Equal(usable))
	if usable {
		Expect(config.cluster().Server).To(Equal("https://demo.example"))
	}
},
	Entry("is read", 1, true),
	Entry("is not, if they would make it huge", 5000, false),
)
