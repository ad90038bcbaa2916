package e2e_test

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

// flavor builds one of our flavors as a release does, and has clusterctl fill it in for one worker and the identity
// plain. The variables, each NAME=value, prevail.
func (f fixture) flavor(ctx context.Context, flavor, cluster string, variables ...string) env.Objects {
	GinkgoHelper()
	folder := repo.Path("templates", "flavors", flavor)
	template := must(pipe(ctx, "", nil, must(env.Tool("kustomize")), "build", folder))
	environ := append([]string{
		"HOME=" + GinkgoT().TempDir(), "CLUSTERCTL_DISABLE_VERSIONCHECK=true",
		"CLUSTER_NAME=" + cluster, "CLUSTER_IDENTITY_NAME=plain", "KUBERNETES_VERSION=v1.34.1",
		"CONTROL_PLANE_MACHINE_COUNT=1", "WORKER_MACHINE_COUNT=1",
		"AZURE_SUBSCRIPTION_ID=" + f.subscription, "AZURE_LOCATION=westus2",
	}, variables...)
	return f.parse("%s", must(pipe(ctx, template, environ, must(env.Tool("clusterctl")), "generate", "yaml")))
}

// pipe runs a program with only the given environment. It returns the output, or an error with what went to stderr.
func pipe(ctx context.Context, input string, environ []string, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.Stdin, cmd.Stderr = append([]string{}, environ...), strings.NewReader(input), &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", filepath.Base(program), err, &stderr)
	}
	return string(output), nil
}

// bootstrapData is what the kubeadm bootstrap manager wrote for one KubeadmConfig.
type bootstrapData struct {
	// Role is init, control plane join, worker join or pool join.
	Role, Text string
}

// bootstrapData returns what has been written in the fixture so far.
func (f fixture) bootstrapData(ctx context.Context) (all []bootstrapData) {
	GinkgoHelper()
	for _, config := range must(f.Objects(ctx, f.namespace, "KubeadmConfig")) {
		var secret corev1.Secret
		if err := f.Client.Get(ctx, client.ObjectKeyFromObject(config), &secret); err != nil {
			Expect(client.IgnoreNotFound(err)).To(Succeed())
			continue
		}
		data := bootstrapData{Role: "worker join", Text: string(secret.Data["value"])}
		switch {
		case strings.Contains(data.Text, "kubeadm init "):
			data.Role = "init"
		case strings.Contains(data.Text, "controlPlane:"):
			data.Role = "control plane join"
		case slices.ContainsFunc(config.GetOwnerReferences(), isMachinePool):
			data.Role = "pool join"
		}
		all = append(all, data)
	}
	return all
}

func isMachinePool(owner metav1.OwnerReference) bool { return owner.Kind == "MachinePool" }
