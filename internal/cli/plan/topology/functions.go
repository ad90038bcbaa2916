package topology

import (
	"fmt"
	"maps"
	"reflect"
	"strings"
	"text/template"

	sprig "github.com/go-task/slim-sprig/v3"
)

// meteredFunctions are Sprig's, and those of Go's own that can make text. Each pays for its arguments and its result.
func (b *budget) meteredFunctions() template.FuncMap {
	functions := sprig.HermeticTxtFuncMap()
	maps.Copy(functions, template.FuncMap{
		"print": fmt.Sprint, "printf": fmt.Sprintf, "println": fmt.Sprintln,
		"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
		"eq": equalsAny, "ne": differs,
	})
	// A template could call the methods of a date, which nothing meters.
	delete(functions, "toDate")
	delete(functions, "mustToDate")
	for name, function := range functions {
		functions[name] = b.metered(name, reflect.ValueOf(function))
	}
	return functions
}

func (b *budget) metered(name string, function reflect.Value) any {
	pay := func(err error) {
		if err != nil {
			// Not every function has an error to return. Package template turns the panic into one.
			panic(err)
		}
	}
	return reflect.MakeFunc(function.Type(), func(in []reflect.Value) []reflect.Value {
		args := make(arguments, len(in))
		for i, arg := range in {
			args[i] = arg.Interface()
			pay(b.spendOn(args[i]))
		}
		pay(b.spend(extraCost(name, args)))
		run := function.Call
		if function.Type().IsVariadic() {
			run = function.CallSlice
		}
		out := run(in)
		pay(b.spendOn(out[0].Interface()))
		return out
	}).Interface()
}

// comparison gives equalsAny access to Go's built-in eq, which cannot be wrapped. That eq has to be metered, because
// its errors print the values.
var comparison = template.Must(template.New("eq").Parse(`{{ if eq (index . 0) (index . 1) }}={{ end }}`))

func equalsAny(value, first any, more ...any) (bool, error) {
	for _, other := range append([]any{first}, more...) {
		var equal strings.Builder
		if err := comparison.Execute(&equal, []any{value, other}); err != nil || equal.Len() > 0 {
			return err == nil, err
		}
	}
	return false, nil
}

func differs(a, b any) (bool, error) {
	equal, err := equalsAny(a, b)
	return !equal, err
}
