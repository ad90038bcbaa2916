// Package fields proves that every spec field of every CRD takes effect, on the running controllers.
//
// To cover a kind, add a file that registers it and some examples:
//
//	var _ = kind("AzureMachine")
//	var _ = template("AzureMachineTemplate", "AzureMachine")
//
//	var _ = example("a spot machine",
//		func(s *fixture.Fixture) ready {
//			return ready{s.Cluster(""), s.Worker("spot", "spotVMOptions: {evictionPolicy: Delete}")}
//		},
//		of("AzureMachine", "spot").under("spotVMOptions").show(sent("virtualMachines/spot"), rows{
//			{"evictionPolicy", "properties.evictionPolicy", "Delete"},
//		}),
//	)
//
// A row is a field, a path in what the source yields, and the value there. A field is its path from spec, with
// nothing for a list and * for the key of a map of objects; spaces separate several fields that make one value. The
// example's object must set the field. A value is anything with a JSON form, in which $SUB stands for the fixture's
// subscription and $NS for its namespace, or a Gomega matcher. The sources are in sources_test.go.
//
// A field with no effect, in CAPZ either, is listed with noEffect, or with silentNoEffect if no condition
// need say so. Both cover all that is under the field. A template's fields are covered by being its object's.
//
// Each example has a fixture of its own, and all are started together. With -ginkgo.focus, only those in focus are.
//
// Kubernetes is in memory, where no schema is checked. With the flag -api-server, which `make test-full` passes, the
// examples go through a real API server and the shipped roles.
package fields
