package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/bylaw/bylaw/code"
)

// sandbox runs a shell script for a limited time, with limited memory and no network.
// Where the kernel refuses it the namespaces, the script does not run.
//
// That is all it does. The script can read and write this user's files, and reach
// the Unix sockets among them. Memory is limited for each process, and nothing limits
// processes or disk. For code that you do not trust, use a container or a virtual machine.
func sandbox(ctx context.Context, limits code.Limits, script string) (string, error) {
	if limits.Seconds != code.Unlimited {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, time.Duration(limits.Seconds)*time.Second, fmt.Errorf("stopped at the limit of %d s", limits.Seconds))
		defer cancel()
	}
	kilobytes := "unlimited"
	if limits.MemoryMB != code.Unlimited {
		kilobytes = strconv.Itoa(limits.MemoryMB * 1024)
	}
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", `ulimit -v "$1" && exec /bin/sh -c "$2"`, "sandbox", kilobytes, script)
	cmd.Env = []string{"PATH=/usr/bin:/bin"}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		// A new network namespace has no way out, and a PID namespace ends with its first
		// process. The user namespace makes both without root.
		Cloneflags: syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET | syscall.CLONE_NEWPID,
		Pdeathsig:  syscall.SIGKILL,
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return "", err
	}
	if err := cmd.Start(); err != nil {
		return "", fmt.Errorf("%w: %w", errNoSandbox, err)
	}
	result, err := readResult(output)
	if err := errors.Join(err, output.Close(), cmd.Wait()); err != nil {
		return "", cmp.Or(context.Cause(ctx), err)
	}
	return result, nil
}
