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
	if *o = output(format); *o != asText && *o != asJSON {
		return errors.New("use text or json")
	}
	return nil
}

// print writes result as JSON, or has text write it for people.
func (o *output) print(result any, text func(io.Writer)) error {
	if *o == asText {
		text(os.Stdout)
		return nil
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}
