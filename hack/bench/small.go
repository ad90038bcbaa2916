package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/process"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

const operationTime = 3 * time.Second

func (b *bench) binary(context.Context) error {
	path, err := process.Binary()
	if err != nil {
		return err
	}
	file, err := os.Stat(path)
	if err != nil {
		return err
	}
	b.atMost("Stripped binary", 45, float64(file.Size())/mebibyte, " MiB", "")
	return nil
}

func (b *bench) small(ctx context.Context) error {
	if err := b.needOne(ctx); err != nil {
		return err
	}
	bare, err := b.suite.runBare(ctx)
	if err != nil {
		return err
	}
	one := b.one
	b.atMost("One cluster and machine: peak memory", 45, one.peak, " MiB", one.ofWhichCode())
	b.atMost("The same, against the bare manager", 1.5, one.peak/bare.peak, "×",
		fmt.Sprintf("%.3g MiB, %s", bare.peak, bare.ofWhichCode()))
	b.atMost("Process start to first reconcile", 1, one.toFirstRequest.Seconds(), " s", "")
	b.times("Default cluster, every operation 3 s, against the longest chain", 1.5, one.toCluster.Seconds(),
		one.chain.Seconds(), " s")
	return nil
}

func (b *bench) crowd(ctx context.Context) error {
	if err := b.needOne(ctx); err != nil {
		return err
	}
	if err := b.suite.removeObjects(ctx); err != nil {
		return err
	}
	if err := b.suite.addUnrelatedObjects(ctx, 300, 3000); err != nil {
		return err
	}
	crowded, err := b.suite.buildOne(ctx, "crowd")
	if err != nil {
		return err
	}
	b.times("Beside 300 CRDs of 50 KB and 3,000 Secrets of 16 KiB: peak memory", 1.15, crowded.peak, b.one.peak, " MiB")
	return nil
}

// oneMachine is what it took to build a cluster and one machine.
type oneMachine struct {
	usage
	// toFirstRequest begins with the process, and toCluster with that request.
	toFirstRequest, toCluster, chain time.Duration
}

func (b *bench) needOne(ctx context.Context) (err error) {
	if b.one != nil {
		return nil
	}
	if err := b.newSuite(ctx); err != nil {
		return err
	}
	b.one, err = b.suite.buildOne(ctx, "small")
	return err
}

func (s *suite) buildOne(ctx context.Context, name string) (*oneMachine, error) {
	s.Azure.Configure(func(o *azuresim.Options) { o.OperationDuration = operationTime })
	// The manager is built here, so that its build does not count as part of its start.
	if _, err := process.Binary(); err != nil {
		return nil, err
	}
	if err := s.addCluster(ctx); err != nil {
		return nil, err
	}
	writes := traceWrites(s.Azure, s.subscription, operationTime)

	started := time.Now()
	m, err := s.startManager(ctx, name, s.Account, false)
	if err != nil {
		return nil, err
	}
	if err := s.awaitReady(ctx, &infrav1.AzureClusterList{}, 1); err != nil {
		return nil, err
	}
	ready := time.Now()
	first := s.Azure.Requests(s.subscription)[0].Time
	one := &oneMachine{toFirstRequest: first.Sub(started), toCluster: ready.Sub(first), chain: writes.longest()}
	if err := s.addMachines(ctx, 1); err != nil {
		return nil, err
	}
	one.usage, err = m.finish()
	return one, err
}

// runBare runs the bare manager until it has read the first machine's VM.
func (s *suite) runBare(ctx context.Context) (usage, error) {
	var log env.Log
	bare, err := env.StartProcess(&log, repo.Path("bin", "bare"), nil, append(s.Azure.Env(),
		"KUBECONFIG="+s.Account.Kubeconfig, "AZURE_SUBSCRIPTION_ID="+s.subscription, "VM_NAME="+machineName(0),
		"AZURE_TENANT_ID="+azuresim.TenantID, "AZURE_CLIENT_ID="+azuresim.ClientID,
		"AZURE_CLIENT_SECRET="+stack.ClientSecret))
	if err != nil {
		return usage{}, err
	}
	defer bare.Kill()
	err = bare.WaitUntil(ctx, func(context.Context) error {
		if !strings.Contains(log.String(), "read /subscriptions/") {
			return errors.New("it has not read the VM")
		}
		return nil
	})
	if err != nil {
		return usage{}, err
	}
	return usageOf(bare.PID())
}

// addUnrelatedObjects creates other people's CRDs and Secrets.
func (s *suite) addUnrelatedObjects(ctx context.Context, crds, secrets int) error {
	schema := apiextensionsv1.JSONSchemaProps{Type: "object", Properties: map[string]apiextensionsv1.JSONSchemaProps{}}
	for i := range 50 {
		schema.Properties[fmt.Sprint("field", i)] = apiextensionsv1.JSONSchemaProps{
			Type: "string", Description: strings.Repeat("text ", 192),
		}
	}
	var crowd env.CRDs
	for i := range crds {
		group := fmt.Sprintf("group%d.example.com", i/10)
		plural := fmt.Sprintf("thing%ds", i)
		crowd = append(crowd, &apiextensionsv1.CustomResourceDefinition{
			ObjectMeta: metav1.ObjectMeta{Name: plural + "." + group},
			Spec: apiextensionsv1.CustomResourceDefinitionSpec{
				Group: group, Scope: apiextensionsv1.NamespaceScoped,
				Names: apiextensionsv1.CustomResourceDefinitionNames{Plural: plural, Kind: fmt.Sprint("Thing", i)},
				Versions: []apiextensionsv1.CustomResourceDefinitionVersion{
					{
						Name:    "v1",
						Served:  true,
						Storage: true,
						Schema:  &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &schema},
					},
				},
			},
		})
	}
	if err := s.InstallCRDs(ctx, crowd); err != nil {
		return err
	}
	content := strings.Repeat("#", 16<<10)
	return inParallel(ctx, secrets, func(ctx context.Context, i int) error {
		return s.Client.Create(ctx, s.secret(fmt.Sprint("other-", i), "value", content))
	})
}
