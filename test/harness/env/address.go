package env

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"os"
	"strconv"
	"sync"
)

// Ports come from below the range of outgoing connections, one of which could
// otherwise take a port before its server starts, or while it restarts.
const firstPort, portCount = 20000, 12000

// reservations holds the UDP port with the same number as each port that was handed out. That keeps other test
// processes from choosing the number while nothing listens there.
var reservations sync.Map

// NodeAddress is the address of the node that hack/node/run.sh has made for this process, or "" outside one.
var NodeAddress = os.Getenv("CAPAZ_NODE_ADDRESS")

// Host is where the harness's servers listen: on loopback or, in a node, where its pods can reach them.
var Host = cmp.Or(NodeAddress, "127.0.0.1")

// Address is a port of Host on which a child process can listen.
type Address struct{ Port int }

// String returns host:port.
func (a Address) String() string { return net.JoinHostPort(Host, strconv.Itoa(a.Port)) }

// FreeAddress reserves an address for the life of this process.
func FreeAddress(ctx context.Context) (Address, error) {
	var listen net.ListenConfig
	for range 100 {
		address := Address{Port: firstPort + rand.IntN(portCount)}
		reservation, err := listen.ListenPacket(ctx, "udp", address.String())
		if err != nil {
			continue
		}
		reservations.Store(address, reservation)
		if listener, err := listen.Listen(ctx, "tcp", address.String()); err == nil {
			return address, listener.Close()
		}
	}
	return Address{}, errors.New("found no free port on " + Host)
}
