// Command azureroles writes the Azure roles in config/azure.
package main

import (
	"flag"
	"log"

	"github.com/capaz-project/capaz/v2/test/harness/azurerole"
)

func main() {
	learn := flag.Bool("learn", false, "first add the requests that tests have found the roles not to allow")
	flag.Parse()
	log.SetFlags(0)

	var repository azurerole.Root
	if *learn {
		if err := repository.Learn(); err != nil {
			log.Fatal(err)
		}
	}
	if err := repository.Generate(); err != nil {
		log.Fatal(err)
	}
}
