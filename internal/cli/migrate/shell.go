package migrate

import (
	"fmt"
	"strings"
)

// Kubectl returns the start of a command on an object.
func Kubectl(verb string, obj *Object) string {
	resource := strings.TrimSuffix(strings.ToLower(obj.GetKind())+"."+obj.GroupVersionKind().Group, ".")
	return fmt.Sprintf("kubectl -n %s %s %s %s", Quote(obj.GetNamespace()), verb, resource, Quote(obj.GetName()))
}

// Quote makes any text one word for a shell.
func Quote(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./="
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
