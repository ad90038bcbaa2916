package main

import (
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/spf13/pflag"
)

// output is the value of -o. Results go to standard output in that format, and progress to standard error.
type output string

const asText, asJSON output = "text", "json"

func newOutput(flags *pflag.FlagSet) *output {
	o := new(asText)
	flags.VarP(o, "output", "o", "Format of the result: text or json")
	return o
}

func (o *output) String() string { return string(*o) }
func (*output) Type() string     { return "format" }

func (o *output) Set(format string) error {
	if output(format) != asText && output(format) != asJSON {
		return errors.New("use text or json")
	}
	*o = output(format)
	return nil
}

// report prints a result, and then returns errAttention if the result needs attention.
func (o *output) report(result any, writeText func(io.Writer), needsAttention bool) error {
	if err := o.print(result, writeText); err != nil {
		return err
	}
	if needsAttention {
		return errAttention
	}
	return nil
}

// print writes a result as JSON, or has writeText write it for people.
func (o *output) print(result any, writeText func(io.Writer)) error {
	if *o == asText {
		writeText(os.Stdout)
		return nil
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}
