package transport_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"

	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/transport"
)

func Example() {
	ctx := context.Background()
	defense, err := transport.Open(defenses.Builtin(), "front")
	if err != nil {
		log.Fatal(err)
	}
	key, err := transport.NewKey()
	if err != nil {
		log.Fatal(err)
	}
	near, far := net.Pipe() // or the two ends of any other connection

	bridge := &transport.Bridge{Key: key, Defense: defense}
	go func() {
		conn, err := bridge.Accept(ctx, far)
		if err != nil {
			log.Fatal(err)
		}
		defer conn.Close()
		fmt.Fprint(conn, "hello from the bridge")
	}()

	conn, err := transport.Client(ctx, near, transport.ClientConfig{Bridge: key.Public(), Defense: defense})
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()
	text, err := io.ReadAll(conn)
	fmt.Println(string(text), err)
	// Output: hello from the bridge <nil>
}
