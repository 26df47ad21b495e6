package main

import (
	"bufio"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/proxy"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/online"
)

// TestMain has the test binary stand in for frugal-pt when it is launched as a transport.
func TestMain(m *testing.M) {
	if os.Getenv(versionVariable) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func self(t testing.TB) string {
	path, err := os.Executable()
	require.NoError(t, err)
	return path
}

// patience is far more than anything should take, even on a busy machine.
const patience = time.Minute

// output collects the lines of a process.
type output struct {
	mu    sync.Mutex
	lines []string
}

func (o *output) collect(r io.Reader) {
	for lines := bufio.NewScanner(r); lines.Scan(); {
		o.mu.Lock()
		o.lines = append(o.lines, lines.Text())
		o.mu.Unlock()
	}
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return strings.Join(o.lines, "\n")
}

// await returns the rest of the first line that has the text.
func (o *output) await(t testing.TB, text string, limit time.Duration) string {
	t.Helper()
	for deadline := time.Now().Add(limit); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _, after, found := strings.Cut(o.String(), text); found {
			rest, _, _ := strings.Cut(after, "\n")
			return rest
		}
	}
	require.FailNow(t, "a line never came", "%q is not in:\n%s", text, o)
	return ""
}

// process is a program that ends with its test.
type process struct {
	output
	cmd   *exec.Cmd
	stdin io.Closer
	wait  func() error
}

func spawn(t testing.TB, cmd *exec.Cmd) *process {
	t.Helper()
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	cmd.Stderr = cmd.Stdout
	require.NoError(t, cmd.Start())
	p := &process{cmd: cmd, stdin: stdin}
	p.wait = sync.OnceValue(func() error {
		p.collect(stdout)
		return cmd.Wait()
	})
	go func() { _ = p.wait() }()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = p.wait()
	})
	return p
}

// launch starts a transport as tor would, with variables that lack their TOR_PT_.
func launch(t testing.TB, program, state string, variables ...string) *process {
	t.Helper()
	cmd := exec.Command(program)
	for _, variable := range append([]string{"MANAGED_TRANSPORT_VER=1", "EXIT_ON_STDIN_CLOSE=1", "STATE_LOCATION=" + state}, variables...) {
		cmd.Env = append(cmd.Env, "TOR_PT_"+variable)
	}
	return spawn(t, cmd)
}

// pair is a client and a bridge, with the test in the place of both tors.
type pair struct {
	client, bridge           *process
	clientState, bridgeState string
	orPort                   net.Listener
	socks, address, args     string
}

func startPair(t testing.TB, program, name, options string, prepare ...func(state string)) *pair {
	t.Helper()
	p := &pair{clientState: filepath.Join(t.TempDir(), "pt_state"), bridgeState: filepath.Join(t.TempDir(), "pt_state"), orPort: listen(t)}
	for _, do := range prepare {
		do(p.clientState)
		do(p.bridgeState)
	}
	p.bridge = launch(t, program, p.bridgeState, "SERVER_TRANSPORTS="+name, "SERVER_BINDADDR="+name+"-127.0.0.1:0",
		"ORPORT="+p.orPort.Addr().String(), "SERVER_TRANSPORT_OPTIONS="+options)
	p.client = launch(t, program, p.clientState, "CLIENT_TRANSPORTS="+name)
	p.socks = p.client.await(t, "CMETHOD "+name+" socks5 ", patience)
	p.address, p.args, _ = strings.Cut(p.bridge.await(t, "SMETHOD "+name+" ", patience), " ARGS:")
	p.args = strings.NewReplacer(`\,`, ",", `\=`, "=", ",", ";").Replace(p.args)
	return p
}

// request asks the client for a connection to the bridge.
func (p *pair) request(t testing.TB, args string) (*net.TCPConn, error) {
	t.Helper()
	dialer, err := proxy.SOCKS5("tcp", p.socks, &proxy.Auth{User: args, Password: "\x00"}, nil)
	if err != nil {
		return nil, err
	}
	conn, err := dialer.Dial("tcp", p.address)
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { conn.Close() })
	return conn.(*net.TCPConn), conn.SetDeadline(time.Now().Add(patience))
}

// connect returns the two tors' ends of a new connection.
func (p *pair) connect(t testing.TB) (near, far *net.TCPConn) {
	t.Helper()
	near, err := p.request(t, p.args)
	require.NoError(t, err, "%s\n%s", p.client, p.bridge)
	conn, err := p.orPort.Accept()
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(patience)))
	return near, conn.(*net.TCPConn)
}

func listen(t testing.TB) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

func randomBytes(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n)}).Read(data)
	return data
}

const modelName = "online.model"

// withModel returns a function that puts a FRUGAL-online model in a state directory, and a site that the model knows.
func withModel(t testing.TB) (install func(state string), site string) {
	t.Helper()
	traces := dataset.Synthetic(dataset.SyntheticConfig{Sites: 2, Visits: 2})
	for i := range traces {
		traces[i].Site = "secret-" + traces[i].Site + ".example"
	}
	model, err := online.BuildFrugal(t.Context(), defenses.Random{Overhead: 0.3}, traces, defenses.Draw{})
	require.NoError(t, err)
	return func(state string) { require.NoError(t, model.Save(filepath.Join(state, modelName), false)) }, traces[0].Site
}

// announce returns a function that says a line on a client's announce socket, and returns the answer.
func announce(t *testing.T, state string) (say func(line string) string) {
	t.Helper()
	t.Chdir(state) // a temporary folder's path may be too long for a socket
	conn, err := net.Dial("unix", announceSocket)
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	answers := bufio.NewScanner(conn)
	return func(line string) string {
		_, err := io.WriteString(conn, line+"\n")
		require.NoError(t, err)
		require.True(t, answers.Scan())
		return answers.Text()
	}
}
