package ptspec

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
)

// From the specification of the extended ORPort.
const (
	cookieHeader   = "! Extended ORPort Auth Cookie !\n"
	authSafeCookie = 1
	secretSize     = 32 // of the cookie, the nonces and the hashes

	commandDone, commandUserAddress, commandTransport = 0x0000, 0x0001, 0x0002
	answerOkay, answerDeny                            = 0x1000, 0x1001
)

// DialOR connects a bridge's client to tor. Over the extended ORPort it tells tor the transport's name and the
// client's address, which tor counts by country.
func (env Env) DialOR(ctx context.Context, name string, client net.Addr) (net.Conn, error) {
	if !env.extendedPort.IsValid() {
		return env.Dialer.direct(ctx, env.orPort)
	}
	// Tor may write the cookie after it has launched the transport.
	content, err := os.ReadFile(env.cookieFile)
	if err != nil {
		return nil, err
	}
	cookie, found := bytes.CutPrefix(content, []byte(cookieHeader))
	if !found || len(cookie) != secretSize {
		return nil, fmt.Errorf("%s: not an extended ORPort's cookie", env.cookieFile)
	}
	conn, err := env.Dialer.direct(ctx, env.extendedPort)
	if err != nil {
		return nil, err
	}
	if err := converse(ctx, conn, func(x *exchange) {
		authenticate(x, cookie)
		introduce(x, name, client)
	}); err != nil {
		return nil, fmt.Errorf("the extended ORPort: %w", err)
	}
	return conn, nil
}

func authenticate(x *exchange, cookie []byte) {
	offered := false
	for method := x.byte(); method != 0; method = x.byte() {
		offered = offered || method == authSafeCookie
	}
	x.require(offered, errors.New("it does not offer SAFE_COOKIE"))
	nonce := make([]byte, secretSize)
	_, _ = rand.Read(nonce) // never fails
	x.write([]byte{authSafeCookie}, nonce)
	torsHash, torsNonce := x.read(secretSize), x.read(secretSize)
	hash := func(direction string) []byte {
		mac := hmac.New(sha256.New, cookie)
		mac.Write(slices.Concat([]byte("ExtORPort authentication "+direction+" hash"), nonce, torsNonce))
		return mac.Sum(nil)
	}
	x.require(hmac.Equal(torsHash, hash("server-to-client")), errors.New("it does not know the cookie"))
	x.write(hash("client-to-server"))
	x.require(x.byte() == 1, errors.New("it refused the cookie"))
}

func introduce(x *exchange, name string, client net.Addr) {
	command := func(code uint16, body string) []byte {
		return append(binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(nil, code), uint16(len(body))), body...)
	}
	x.write(command(commandUserAddress, client.String()), command(commandTransport, name), command(commandDone, ""))
	for x.err == nil {
		head := x.read(4)
		x.read(int(binary.BigEndian.Uint16(head[2:])))
		code := binary.BigEndian.Uint16(head)
		if code == answerOkay {
			return
		}
		x.require(code != answerDeny, errors.New("it denied the client")) // an unknown answer is skipped
	}
}
