package app

import (
	"fmt"
	"net/url"
	"os"
	"strings"
)

// prepareProxy trims the variable from which Go takes the proxy, and refuses a value that Go would ignore or misread.
// It must precede the first request, because Go reads the environment once.
func prepareProxy() error {
	for _, name := range []string{"HTTPS_PROXY", "https_proxy"} {
		value := getenv(name)
		if value != os.Getenv(name) { // A value from a Secret often ends with a newline.
			if err := os.Setenv(name, value); err != nil {
				return err
			}
		}
		switch {
		case value == "":
		case isProxyURL(value):
			return nil
		default:
			return fmt.Errorf("%s is not a valid URL: "+
				"write it as http://host:port or http://user:password@host:port, and percent-encode the password", name)
		}
	}
	return nil
}

// isProxyURL is false after an unescaped "/", "?" or "#" in a password. Go would take what precedes it for the proxy's
// address, and every error would quote that.
func isProxyURL(value string) bool {
	if !strings.Contains(value, "://") {
		value = "http://" + value
	}
	proxy, err := url.Parse(value)
	return err == nil && proxy.Hostname() != "" && !strings.Contains(proxy.Path+proxy.RawQuery+proxy.Fragment, "@")
}
