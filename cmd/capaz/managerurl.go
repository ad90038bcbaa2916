package main

import (
	"errors"
	"net/url"

	"github.com/spf13/pflag"
)

const managerURLFlag = "manager-url"

// managerURL is the value of that flag.
type managerURL struct{ url *url.URL }

func newManagerURL(flags *pflag.FlagSet) *managerURL {
	m := new(managerURL)
	flags.Var(m, managerURLFlag,
		"Ask the manager at this probe address, such as http://localhost:9440, and look for no other")
	return m
}

func (*managerURL) String() string { return "" }
func (*managerURL) Type() string   { return "url" }

func (m *managerURL) Set(value string) error {
	parsed, err := url.Parse(value)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return errors.New("give the manager's --health-addr as a URL, such as http://localhost:9440")
	}
	m.url = parsed
	return nil
}
