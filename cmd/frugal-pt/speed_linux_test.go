package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// BenchmarkDownload measures one connection through a client process and a bridge process. It includes obfs4proxy if
// that is on the PATH.
func BenchmarkDownload(b *testing.B) {
	b.Run("obfs4proxy", func(b *testing.B) {
		program, err := exec.LookPath("obfs4proxy")
		if err != nil {
			b.Skip("obfs4proxy is not on the PATH")
		}
		downloadThrough(b, startPair(b, program, "obfs4", ""))
	})
	for _, spec := range []string{"none", "front", defaultDefense, "regulator"} {
		b.Run(spec, func(b *testing.B) { downloadThrough(b, startPair(b, self(b), transportName, option(spec))) })
	}
}

// flood writes until that fails.
func flood(w io.Writer) {
	for data, err := make([]byte, 256<<10), error(nil); err == nil; {
		_, err = w.Write(data)
	}
}

// download reads from an endless stream for the benchmark's time, after some seconds in which a defence finds its pace.
// It returns the bytes that it read in all.
func download(b *testing.B, stream io.Reader) (total int) {
	const warmUp, block = 5 * time.Second, 32 << 10
	data := make([]byte, block)
	read := func() {
		_, err := io.ReadFull(stream, data)
		require.NoError(b, err)
		total += block
	}
	for start := time.Now(); time.Since(start) < warmUp; {
		read()
	}
	before := total
	for b.Loop() {
		read()
	}
	b.ReportMetric(8*float64(total-before)/1e6/b.Elapsed().Seconds(), "Mbit/s")
	return total
}

func downloadThrough(b *testing.B, p *pair) {
	near, far := p.connect(b)
	require.NoError(b, errors.Join(near.SetDeadline(time.Time{}), far.SetDeadline(time.Time{})))
	go flood(far)
	total := download(b, near)
	var cpu time.Duration
	for _, end := range []*process{p.client, p.bridge} {
		require.NoError(b, end.cmd.Process.Kill())
		_ = end.wait()
		cpu += end.cmd.ProcessState.UserTime() + end.cmd.ProcessState.SystemTime()
	}
	b.ReportMetric(cpu.Seconds()/(float64(total)/1e9), "CPU-s/GB")
}

const connections = 1000

// BenchmarkConnections reports each process's peak memory when 1,000 connections all download at once.
func BenchmarkConnections(b *testing.B) {
	// FRONT delays nothing, and so fills no queue. Duplex fills every one, and is stopped long before the end.
	for spec, wanted := range map[string]int64{"front:n=100": 256 << 10, defaultDefense: 64 << 10} {
		b.Run(spec, func(b *testing.B) {
			for b.Loop() {
				p := startPair(b, self(b), transportName, option(spec))
				var ends [connections][2]net.Conn
				for i := range ends {
					ends[i][0], ends[i][1] = p.connect(b)
				}
				data := make([]byte, 256<<10)
				var downloads sync.WaitGroup
				for _, end := range ends {
					go func() { _, _ = end[1].Write(data) }()
					downloads.Go(func() {
						_, err := io.CopyN(io.Discard, end[0], wanted)
						assert.NoError(b, err)
					})
				}
				downloads.Wait()
				for name, end := range map[string]*process{"client": p.client, "bridge": p.bridge} {
					kibibytes, err := strconv.ParseFloat(find(b, fmt.Sprintf("/proc/%d/status", end.cmd.Process.Pid), `VmHWM:\s*(\d+)`), 64)
					require.NoError(b, err)
					b.ReportMetric(kibibytes*1024/1e6, name+"-MB")
				}
			}
		})
	}
}

// BenchmarkIdle reports what 1,000 connections send under the default defence, for a short load and once that is over.
func BenchmarkIdle(b *testing.B) {
	const padding, idle = 25 * time.Second, 15 * time.Second
	for b.Loop() {
		p, tap := startPair(b, self(b), transportName, ""), listen(b)
		var passed counter
		go passed.forward(tap, p.address)
		p.address = tap.Addr().String()
		for range connections {
			near, far := p.connect(b)
			for _, end := range []net.Conn{near, far} {
				_, err := end.Write(randomBytes(2000))
				require.NoError(b, err)
			}
		}
		time.Sleep(padding)
		b.ReportMetric(float64(passed.Swap(0)), "load-bytes")
		time.Sleep(idle)
		b.ReportMetric(float64(passed.Load()), "idle-bytes")
		require.NotContains(b, p.client.String()+p.bridge.String(), "ended")
	}
}

// counter counts the bytes on links.
type counter struct{ atomic.Int64 }

func (c *counter) Write(data []byte) (int, error) {
	c.Add(int64(len(data)))
	return len(data), nil
}

// forward joins each connection of a listener to a new one to the address.
func (c *counter) forward(listener net.Listener, address string) {
	for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
		far, err := net.Dial("tcp", address)
		if err != nil {
			near.Close()
			continue
		}
		for from, to := range map[net.Conn]net.Conn{near: far, far: near} {
			go func() {
				defer to.Close()
				_ = pump(io.MultiWriter(to, c), from) // ends with the processes
			}()
		}
	}
}

// option returns a bridge's options as tor passes them.
func option(spec string) string { return "frugal:defense=" + strings.ReplaceAll(spec, ":", `\:`) }
