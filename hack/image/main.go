// Command image packs static programs into a container image, and pushes it. It needs no container engine.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/distribution/reference"
)

var errUsage = errors.New(`usage:
  image build -name IMAGE -output FILE [-time SECONDS] [-label KEY=VALUE]... linux/ARCH=PROGRAM...
  image push FILE`)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

// run carries out a command, and prints the image's name with its digest.
func run(ctx context.Context, args []string, out io.Writer) error {
	var (
		image tagged
		err   error
	)
	switch {
	case len(args) > 0 && args[0] == "build":
		image, err = build(args[1:])
	case len(args) == 2 && args[0] == "push":
		image, err = push(ctx, args[1])
	default:
		err = errUsage
	}
	if err != nil {
		return err
	}
	digest, err := image.index.Digest()
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "%s@%s\n", image.name, digest)
	return err
}

func build(args []string) (tagged, error) {
	flags := flag.NewFlagSet("build", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	name := flags.String("name", "", "the image's name")
	output := flags.String("output", "", "the archive to write")
	seconds := flags.Int64("time", 0, "when the image counts as created, in seconds since 1970")
	labels := map[string]string{}
	flags.Func("label", "a label of the image", func(label string) error {
		key, value, ok := strings.Cut(label, "=")
		if !ok || key == "" {
			return errors.New("it must be KEY=VALUE")
		}
		labels[key] = value
		return nil
	})
	if err := flags.Parse(args); err != nil {
		return tagged{}, fmt.Errorf("%w\n%w", err, errUsage)
	}
	if *output == "" || flags.NArg() == 0 {
		return tagged{}, errUsage
	}

	tag, err := parseName(*name)
	if err != nil {
		return tagged{}, err
	}
	programs, err := readPrograms(flags.Args())
	if err != nil {
		return tagged{}, err
	}
	index, err := newIndex(programs, labels, time.Unix(*seconds, 0).UTC())
	if err != nil {
		return tagged{}, err
	}
	image := tagged{name: tag, index: index}
	return image, writeArchive(*output, image)
}

// parseName completes a name as Docker and a kubelet do, so that capaz means docker.io/library/capaz:latest.
func parseName(name string) (reference.NamedTagged, error) {
	const remedy = "give one such as example.com/team/capaz:v2.0.0"
	named, err := reference.ParseNormalizedNamed(name)
	if err != nil {
		return nil, fmt.Errorf("%q is not the name of an image (%w): %s", name, err, remedy)
	}
	if _, ok := named.(reference.Digested); ok {
		return nil, fmt.Errorf("the name %q has a digest, which only the build can tell: %s", name, remedy)
	}
	return reference.TagNameOnly(named).(reference.NamedTagged), nil
}
