package main

import (
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

const isolatedVariable = "FRUGAL_TEST_ISOLATED"

// isolated reports whether this process has only loopback for a network. If not, it runs the test again in a process
// that has, and the caller returns. That process is the first of a PID namespace, so no tor can outlive it.
func isolated(t testing.TB) bool {
	t.Helper()
	if os.Getenv(isolatedVariable) != "" {
		require.Equal(t, 1, os.Getpid(), "%s is set outside the test's namespace", isolatedVariable)
		raiseLoopback(t)
		interfaces, err := net.Interfaces()
		require.NoError(t, err)
		for _, device := range interfaces {
			// Some kernels put tunnel devices in every namespace, which are down and lead nowhere.
			require.True(t, device.Flags&net.FlagLoopback != 0 || device.Flags&net.FlagUp == 0, "%s is up", device.Name)
		}
		return true
	}
	cmd := exec.Command(self(t), "-test.run=^"+t.Name()+"$", "-test.v")
	cmd.Stdout, cmd.Stderr = t.Output(), t.Output()
	if _, isBenchmark := t.(*testing.B); isBenchmark {
		cmd = exec.Command(self(t), os.Args[1:]...)
		cmd.Args = append(cmd.Args, "-test.run=^$", "-test.bench=^"+t.Name()+"$")
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	}
	cmd.Env = append(os.Environ(), isolatedVariable+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET | syscall.CLONE_NEWPID,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		Pdeathsig:   syscall.SIGKILL,
	}
	if err := cmd.Start(); err != nil {
		t.Skipf("this system does not let the test make a network namespace: %v", err)
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() == exitNoLoopback {
		t.Skip("this system does not let the test use the network namespace that it made")
	} else {
		require.NoError(t, err)
	}
	return false
}

// exitNoLoopback is how the inner process says that its namespace came without the right to configure it.
const exitNoLoopback = 77

func raiseLoopback(t testing.TB) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	require.NoError(t, err)
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	require.NoError(t, err)
	request.SetUint16(unix.IFF_UP)
	if unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request) != nil {
		os.Exit(exitNoLoopback)
	}
}
