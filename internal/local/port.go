package local

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// Host is the only address on which the private servers listen.
const Host = "127.0.0.1"

// Ports come from below the range that the kernel gives to outgoing connections, so that none of those takes a
// server's port while it restarts.
const (
	firstPort = 12000
	portCount = 20000
)

var givenPorts sync.Map

// Addr returns the loopback address with the given port.
func Addr(port int) string {
	return net.JoinHostPort(Host, strconv.Itoa(port))
}

// PortIsFree reports whether a server could listen on the loopback port now.
func PortIsFree(port int) bool {
	listener, err := net.Listen("tcp", Addr(port))
	return err == nil && listener.Close() == nil
}

// FreePort returns a free loopback port that it has not returned before.
func FreePort() (int, error) {
	for range 1000 {
		port := firstPort + rand.IntN(portCount)
		if _, given := givenPorts.LoadOrStore(port, true); !given && PortIsFree(port) {
			return port, nil
		}
	}
	return 0, errors.New("no port is free on " + Host + ": check that this process may listen on loopback")
}

// Dialable turns an address that listens everywhere into one on loopback.
func Dialable(listen string) string {
	if host, port, err := net.SplitHostPort(listen); err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
		return net.JoinHostPort(Host, port)
	}
	return listen
}
