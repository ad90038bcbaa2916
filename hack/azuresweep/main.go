// Command azuresweep deletes the resource groups that `make test-azure` has left in a real subscription.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/capaz-project/capaz/v2/test/azure"
)

func main() {
	age := flag.Duration("age", 4*time.Hour,
		"spare the groups of scenarios that began less long ago, which may still be running")
	flag.Parse()
	log.SetFlags(0)
	if err := sweep(*age); err != nil {
		log.Fatal(err)
	}
	log.Printf("No test group older than %s is left.", *age)
}

func sweep(age time.Duration) error {
	subscription, err := azure.Open(azure.AccountInEnvironment(), http.DefaultTransport)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(context.Background(), time.Hour, errors.New("an hour has passed"))
	defer cancel()
	return subscription.Sweep(ctx, azure.BegunBefore(time.Now().Add(-age)), 15*time.Second, os.Stderr)
}
