package app

import (
	"fmt"
	"net"
)

func listen(address, variable string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; set %s to a free HOST:PORT", err, variable)
	}
	return listener, nil
}

func listenAdmin(address string) (net.Listener, error) {
	if address != "" {
		return listen(address, "HOOKONCE_ADMIN_LISTEN")
	}
	// Several services on one host must start with no more than the database's and NATS's addresses.
	if listener, err := net.Listen("tcp", DefaultAdminListen); err == nil {
		return listener, nil
	}
	return listen("127.0.0.1:0", "HOOKONCE_ADMIN_LISTEN")
}

// ListenConsole opens the console's port.
func ListenConsole(address string) (net.Listener, error) {
	return listen(address, "HOOKONCE_CONSOLE_LISTEN")
}
