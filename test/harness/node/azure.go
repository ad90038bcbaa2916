package node

import (
	"context"
	"fmt"

	"github.com/capaz-project/capaz/v2/test/harness/env"
)

// PodRoots is the file in every pod that has the simulator's authority.
const PodRoots = "/var/run/secrets/kubernetes.io/serviceaccount/ca.crt"

// routeToSimulator gives each pod that has no proxy the simulator as one. It does so at admission, as companies do,
// so that every installer runs on the manifests as they are shipped.
func (n *Node) routeToSimulator(ctx context.Context) error {
	return n.ApplyYAML(ctx, fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: simulator}
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  matchConditions:
  - name: no-proxy-yet
    expression: "!object.spec.containers[0].?env.orValue([]).exists(v, v.name == 'HTTPS_PROXY')"
  reinvocationPolicy: Never
  mutations:
  - patchType: ApplyConfiguration
    applyConfiguration:
      expression: >
        Object{spec: Object.spec{containers: [Object.spec.containers{name: object.spec.containers[0].name, env: [
          Object.spec.containers.env{name: "HTTPS_PROXY", value: %q},
          Object.spec.containers.env{name: "NO_PROXY", value: %q},
          Object.spec.containers.env{name: "SSL_CERT_FILE", value: %q}
        ]}]}}
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: simulator}
spec: {policyName: simulator}
`, n.Azure.ProxyURL(), env.Host, PodRoots))
}
