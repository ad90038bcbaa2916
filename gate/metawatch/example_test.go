package metawatch_test

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"

	"github.com/capaz-project/capaz/gate/metawatch"
)

func ExampleWatch() {
	ctx, stop := context.WithTimeout(context.Background(), time.Minute)
	defer stop()
	w := &metawatch.Watch{
		Client:    metadata.NewForConfigOrDie(server.Config),
		Resource:  corev1.SchemeGroupVersion.WithResource("secrets"),
		Namespace: metav1.NamespacePublic,
		// From this call on, no change is missed.
		OnGap: func() {
			secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespacePublic, Name: "key"}}
			fmt.Println("connected:", server.Client.Create(ctx, secret) == nil)
		},
		OnEvent: func(what watch.EventType, secret *metav1.PartialObjectMetadata) {
			fmt.Println(what, secret.Name)
			stop()
		},
	}
	w.Run(ctx)
	// Output:
	// connected: true
	// ADDED key
}
