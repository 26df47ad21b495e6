// Package ptspec is version 1 of Tor's pluggable transport specification, from the transport's side: the environment,
// the messages to tor, the client's SOCKS5 and upstream proxy, and the bridge's extended ORPort.
package ptspec
