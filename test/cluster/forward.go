package cluster

import (
	"io"
	"log"
	"net"
)

// Forward relays each connection of listener to one that dial makes, until the listener closes.
func Forward(listener net.Listener, dial func() (net.Conn, error)) error {
	for {
		client, err := listener.Accept()
		if err != nil {
			return err
		}
		go relay(client, dial)
	}
}

func relay(client net.Conn, dial func() (net.Conn, error)) {
	defer client.Close()
	server, err := dial()
	if err != nil {
		log.Printf("forwarding %s: %v", client.LocalAddr(), err)
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client) // either side may hang up at any time
	}()
	_, _ = io.Copy(client, server)
}
