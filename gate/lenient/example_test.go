package lenient_test

import (
	"fmt"
	"reflect"

	"github.com/capaz-project/capaz/gate/lenient"
)

type disk struct {
	Name string `json:"name"`
	Size int    `json:"size"`
}

func ExampleUnmarshal() {
	var d disk
	err := lenient.Unmarshal([]byte(`{"size": "large", "name": "data"}`), &d)
	fmt.Println(d.Name)
	fmt.Println(err)
	// Output:
	// data
	// size cannot be of type string; use a value of type int
}

func ExamplePrune() {
	pruned, _ := lenient.Prune([]byte(`{"size": "large", "name": "data"}`), reflect.TypeFor[disk](), nil)
	fmt.Println(string(pruned))
	// Output: {"name":"data","size":null}
}
