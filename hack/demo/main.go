// Command demo shows capaz at work with no Azure subscription and no cluster:
// it builds and deletes examples/cluster.yaml in a simulated Azure, under a real
// API server and the real Cluster API managers. See docs/demo.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/capaz-project/capaz/v2/hack/demo/azure"
)

func main() {
	keep := flag.Bool("keep", false, "keep running until interrupted, for clusters and faults of your own")
	socket := flag.String("azure", "", "send the arguments to the Azure of the kept demo that has this `socket`")
	flag.Parse()

	switch {
	case *socket != "":
		os.Exit(sendCommand(*socket, flag.Args()))
	case flag.NArg() > 0:
		fmt.Fprintf(os.Stderr, "Unexpected argument %q. `KEEP=1 make demo` prints how to give commands.\n", flag.Arg(0))
		os.Exit(2)
	default:
		os.Exit(runDemo(*keep))
	}
}

func sendCommand(socket string, args []string) (exitCode int) {
	output, err := azure.Send(context.Background(), socket, args)
	if err != nil {
		fmt.Fprintln(os.Stderr, "azure:", err)
		return 1
	}
	fmt.Fprintln(os.Stdout, output)
	return 0
}

func runDemo(keep bool) (exitCode int) {
	// In a pipeline, Ctrl-C ends the reader first, and the next line of output would end the demo before its clean-up.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	switch err := (&demo{screen: newScreen(os.Stdout), keep: keep}).run(ctx); {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "\nThe demo was interrupted.")
		return 130
	default:
		fmt.Fprintln(os.Stderr, "\nThe demo failed:", err)
		return 1
	}
}
