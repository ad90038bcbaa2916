package manifest_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
)

var _ = DescribeTable("AsCluster finds the class of a Cluster", func(version, spec string) {
	objects, err := manifest.Parse(fmt.Appendf(nil,
		"{apiVersion: cluster.x-k8s.io/%s, kind: Cluster, metadata: {name: a}, spec: {%s}}", version, spec))
	Expect(err).NotTo(HaveOccurred())
	cluster, err := manifest.AsCluster(objects[0])
	Expect(err).NotTo(HaveOccurred())
	Expect(cluster.GetClassKey().String()).To(Equal("shared/standard"))
},
	Entry("of v1beta2", "v1beta2", "topology: {classRef: {name: standard, namespace: shared}}"),
	Entry("of v1beta1", "v1beta1", "topology: {class: standard, classNamespace: shared}"),
	Entry("with a field that does not fit", "v1beta2",
		"paused: perhaps, topology: {classRef: {name: standard, namespace: shared}}"),
)
