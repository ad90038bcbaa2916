package azure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"syscall"
	"time"
)

// A connection carries a command's arguments one way and an answer back, both as JSON.
type answer struct{ Output, Error string }

const timeout = 30 * time.Second

// Serve runs the commands that arrive at a Unix socket, until stop. Whoever can open the socket may give them, so
// put it in a private folder.
func Serve(ctx context.Context, socket string, console *Console) (stop func(), err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", socket)
	if err != nil {
		return nil, fmt.Errorf("%w; if that path is too long for a socket, set TMPDIR to a shorter one", err)
	}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go serve(conn, console)
		}
	}()
	return func() { _ = listener.Close() }, nil
}

func serve(conn net.Conn, console *Console) {
	defer conn.Close()
	var args []string
	var a answer
	err := json.NewDecoder(conn).Decode(&args)
	if err == nil {
		a.Output, err = console.Run(args...)
	}
	if err != nil {
		a.Error = err.Error()
	}
	_ = json.NewEncoder(conn).Encode(a) // This fails only if the caller has gone.
}

// Send has the console behind a socket run a command, and returns what that prints.
func Send(ctx context.Context, socket string, args []string) (string, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return "", errors.New("this shell's demo is not running; start one with `KEEP=1 make demo`, " +
			"and source the file that it prints")
	}
	if err != nil {
		return "", err
	}
	defer conn.Close()

	var a answer
	err = errors.Join(conn.SetDeadline(time.Now().Add(timeout)), json.NewEncoder(conn).Encode(args))
	if err == nil {
		err = json.NewDecoder(conn).Decode(&a)
	}
	switch {
	case err != nil:
		return "", fmt.Errorf("the demo did not answer: %w", err)
	case a.Error != "":
		return "", errors.New(a.Error)
	}
	return a.Output, nil
}
