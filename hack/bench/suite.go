package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

const (
	clusterName = "bench"
	// skuList is the size of a large region's list of SKUs.
	skuList = 8 * mebibyte
	// bootstrapData is the size of a kubeadm worker's.
	bootstrapData = 4 << 10
	// timeout only runs out when something is broken.
	timeout = 15 * time.Minute
)

// suite is a management cluster and its Azure, in which this program plays Cluster API's part.
type suite struct {
	*stack.Stack
	profiles string
	// namespace and subscription are those of the latest cluster.
	namespace, subscription string
}

func startSuite(ctx context.Context, profiles string) (*suite, error) {
	theirs, err := env.ClusterAPICRDs()
	if err != nil {
		return nil, err
	}
	started, err := stack.Start(ctx, azuresim.Options{RetryAfterScale: 1, SKUPadding: skuList})
	if err != nil {
		return nil, err
	}
	s := &suite{Stack: started, profiles: profiles}
	err = errors.Join(infrav1.AddToScheme(s.Client.Scheme()), s.InstallCapaz(ctx),
		s.InstallCRDs(ctx, theirs.Only("Cluster", "Machine", "MachinePool").Serving("v1beta2")))
	if err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

type fields = map[string]any

// object belongs to the cluster. The owner may be nil.
func (s *suite) object(apiVersion, kind, name string, owner client.Object, spec fields) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{Object: fields{"apiVersion": apiVersion, "kind": kind, "spec": spec}}
	obj.SetNamespace(s.namespace)
	obj.SetName(name)
	obj.SetLabels(map[string]string{capi.ClusterNameLabel: clusterName})
	if owner != nil {
		obj.SetOwnerReferences([]metav1.OwnerReference{
			*metav1.NewControllerRef(owner, owner.GetObjectKind().GroupVersionKind()),
		})
	}
	return obj
}

func (s *suite) secret(name, key, value string) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name}, StringData: map[string]string{key: value},
	}
}

// create creates objects in order.
func (s *suite) create(ctx context.Context, objects ...client.Object) error {
	for _, object := range objects {
		if err := s.Client.Create(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

func refTo(kind, name string) fields {
	return fields{"apiGroup": infrav1.GroupVersion.Group, "kind": kind, "name": name}
}

// addCluster creates a cluster with every default, in a new namespace and subscription.
func (s *suite) addCluster(ctx context.Context) error {
	if err := s.addTenant(ctx, azuresim.ClientID); err != nil {
		return err
	}
	return s.addClusterNamed(ctx, clusterName)
}

// addTenant moves on to a new subscription, and a new namespace with an identity.
func (s *suite) addTenant(ctx context.Context, clientID string) (err error) {
	s.namespace, err = s.NewNamespace(ctx, "bench")
	if err != nil {
		return err
	}
	s.subscription = string(uuid.NewUUID())
	return s.create(ctx,
		s.secret("credential", "clientSecret", stack.ClientSecret),
		s.object(infrav1.GroupVersion.String(), "AzureClusterIdentity", "identity", nil, fields{
			"type": "ServicePrincipal", "tenantID": azuresim.TenantID, "clientID": clientID,
			"clientSecret": fields{"name": "credential", "namespace": s.namespace}, "allowedNamespaces": fields{},
		}),
	)
}

func (s *suite) addClusterNamed(ctx context.Context, name string) error {
	cluster := s.object(capi.Group+"/v1beta2", "Cluster", name, nil,
		fields{"infrastructureRef": refTo("AzureCluster", name)})
	provisioned := client.RawPatch(types.MergePatchType,
		[]byte(`{"status":{"initialization":{"infrastructureProvisioned":true}}}`))
	if err := s.Client.Create(ctx, cluster); err != nil {
		return err
	}
	if err := s.Client.Status().Patch(ctx, cluster, provisioned); err != nil {
		return err
	}
	azureCluster := s.object(infrav1.GroupVersion.String(), "AzureCluster", name, cluster, fields{
		"location": "westus2", "subscriptionID": s.subscription,
		"identityRef": fields{"kind": "AzureClusterIdentity", "name": "identity"},
	})
	azureCluster.SetLabels(map[string]string{capi.ClusterNameLabel: name})
	return s.Client.Create(ctx, azureCluster)
}

func machineName(i int) string { return fmt.Sprintf("%s-%05d", clusterName, i) }

// addMachines creates workers, each with bootstrap data of its own, and waits until all are ready.
func (s *suite) addMachines(ctx context.Context, count int) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.awaitReady(ctx, &infrav1.AzureMachineList{}, count) })
	group.Go(func() error {
		return inParallel(ctx, count, func(ctx context.Context, i int) error {
			name := machineName(i)
			machine := s.object(capi.Group+"/v1beta2", "Machine", name, nil, fields{
				"clusterName":       clusterName,
				"version":           "v1.34.1",
				"bootstrap":         fields{"dataSecretName": name},
				"infrastructureRef": refTo("AzureMachine", name),
			})
			if err := s.create(ctx, s.secret(name, "value", strings.Repeat("#", bootstrapData)), machine); err != nil {
				return err
			}
			// Its owner reference needs the UID that the Machine has just been given.
			return s.create(ctx, s.object(infrav1.GroupVersion.String(), "AzureMachine", name, machine, fields{
				"vmSize": "Standard_D2s_v3", "osDisk": fields{"osType": "Linux"},
			}))
		})
	})
	return group.Wait()
}

func inParallel(ctx context.Context, count int, do func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for i := range count {
		group.Go(func() error { return do(ctx, i) })
	}
	return group.Wait()
}

// awaitReady watches, since polling many objects would take the processor from the manager.
func (s *suite) awaitReady(ctx context.Context, kind client.ObjectList, count int) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	ready := sets.New[string]()
	fromCache := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
	// The server may end a watch at any time.
	for ready.Len() < count {
		events, err := s.Client.Watch(ctx, kind, client.InNamespace(s.namespace), fromCache)
		if err != nil {
			return fmt.Errorf("with %d of %d ready: %w", ready.Len(), count, err)
		}
		for event := range events.ResultChan() {
			if c, ok := event.Object.(*infrav1.AzureCluster); ok && c.Status.Ready {
				ready.Insert(c.Name)
			} else if m, ok := event.Object.(*infrav1.AzureMachine); ok && m.Status.Ready {
				ready.Insert(m.Name)
			}
			if ready.Len() == count {
				break
			}
		}
		events.Stop()
	}
	return nil
}

// removeObjects removes the objects that a manager would reconcile. None may be running.
func (s *suite) removeObjects(ctx context.Context) error {
	objects, err := s.Objects(ctx, s.namespace, "AzureMachine", "AzureCluster", "AzureClusterIdentity",
		"Machine", "Cluster")
	if err != nil {
		return err
	}
	for _, object := range objects {
		if err := s.DropFinalizers(ctx, object); err != nil {
			return err
		}
	}
	return s.Delete(ctx, objects...)
}

// sleep waits for the given time, unless ctx ends first.
func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
