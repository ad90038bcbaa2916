// Command sbom prints a CycloneDX bill of materials for Go programs, from the build information inside them.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"time"

	cdx "github.com/CycloneDX/cyclonedx-go"
)

var errUsage = errors.New("usage: sbom -name NAME -version VERSION [-time SECONDS] PROGRAM [PROGRAM...]")

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "sbom:", err)
		os.Exit(1)
	}
}

func run(args []string, out io.Writer) error {
	flags := flag.NewFlagSet("sbom", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	name := flags.String("name", "", "the release's name")
	version := flags.String("version", "", "the release's version")
	seconds := flags.Int64("time", 0, "when the release counts as made, in seconds since 1970")
	if err := flags.Parse(args); err != nil {
		return fmt.Errorf("%w\n%w", err, errUsage)
	}
	if *name == "" || *version == "" || flags.NArg() == 0 {
		return errUsage
	}

	made := release{name: *name, version: *version, time: time.Unix(*seconds, 0).UTC()}
	for _, path := range flags.Args() {
		program, err := readProgram(path)
		if err != nil {
			return err
		}
		made.programs = append(made.programs, program)
	}
	// Scanners follow a new version of the format late, so this is not the library's newest.
	encoder := cdx.NewBOMEncoder(out, cdx.BOMFileFormatJSON).SetPretty(true).SetEscapeHTML(false)
	return encoder.EncodeVersion(made.bill(), cdx.SpecVersion1_6)
}
