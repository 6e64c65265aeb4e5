package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// hookPolicy has 500 rules: 250 names, 200 commands and 50 different conditions.
func hookPolicy() []byte {
	var text bytes.Buffer
	text.WriteString("files:\n  read: {deny: [.env*, ~/.ssh]}\ntools:\n  default: ask\n  allow:\n")
	for i := range 250 {
		fmt.Fprintf(&text, "    - mcp:server%d/tool%d\n", i/25, i)
	}
	text.WriteString("    - {tool: builtin:bash, command: go test}\n")
	for i := range 199 {
		fmt.Fprintf(&text, "    - {tool: builtin:bash, command: program%d run}\n", i)
	}
	text.WriteString("  deny:\n")
	for i := range 25 {
		fmt.Fprintf(&text, "    - {tool: mcp:shop/pay%d, when: args.amount > %d}\n", i, 100+i)
		fmt.Fprintf(&text, "    - {tool: mcp:git/push%d, when: 'args.branch.startsWith(\"release%d\") && !args.draft'}\n", i, i)
	}
	return text.Bytes()
}

// hookCommand is one whole run of the hook, on a command that a rule allows.
func hookCommand() []contender {
	return hookCall("Bash", `{"command": "go test ./..."}`, "allow")
}

// hookCondition is one on a call that a condition decides, which must then be compiled.
func hookCondition() []contender {
	return hookCall("mcp__shop__pay3", `{"amount": 500}`, "deny")
}

func hookCall(tool, input, want string) []contender {
	hook := []string{"hook", "claude", "-p", scratchFile("hook.yaml", hookPolicy())}
	event := fmt.Sprintf(`{"hook_event_name": "PreToolUse", "session_id": "1", "cwd": %q, "tool_name": %q, "tool_input": %s}`,
		scratch(), tool, input)
	run := func(out io.Writer, program string, args ...string) {
		cmd := exec.Command(program, args...)
		// The hook keeps its cache in the home folder.
		cmd.Env = []string{"HOME=" + scratch()}
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(event), out, os.Stderr
		must(0, cmd.Run())
	}

	var answer strings.Builder
	run(&answer, bylawCommand(), hook...)
	if !strings.Contains(answer.String(), `"permissionDecision":"`+want+`"`) {
		panic("the hook did not " + want + " the call: " + answer.String())
	}
	running := func(name, program string, args ...string) contender {
		return contender{name, func(b *testing.B) {
			for range b.N {
				run(nil, program, args...)
			}
			b.ReportMetric(1, processes)
		}}
	}
	return []contender{running("bylaw", bylawCommand(), hook...), running("an empty Go program", emptyProgram())}
}
