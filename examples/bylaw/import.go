package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/metrics"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bylaw/bylaw/internal/hook"
	"github.com/bylaw/bylaw/internal/hook/install"
	"github.com/bylaw/bylaw/internal/importer"
)

func importCommand(out *printer) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Print a policy made from a coding agent's own rules",
		Long: `Read Claude Code's settings, Codex's rules, Gemini CLI's policies or opencode's permissions, and print
a policy that is never looser. What could not be carried over is listed at its top, and on standard error.`,
		Example: "  bylaw import .claude/settings.json .claude/settings.local.json > policy.yaml",
	}
	agent := cmd.Flags().String("from", "", "whose files they are, where their names do not say: "+strings.Join(importer.Agents, ", "))
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if len(names) == 0 {
			return errors.New("name the file to import, such as .claude/settings.json")
		}
		var files []importer.File
		for _, name := range names {
			file, err := readAgentFile(name)
			if err != nil {
				return err
			}
			files = append(files, file)
		}
		result, err := importWithinBudget(*agent, files)
		if err != nil {
			return err
		}
		out.printf("%s", result.YAML)
		for _, note := range result.Notes {
			cmd.PrintErrln(note)
		}
		return nil
	}
	return cmd
}

// The budget of an import. One of the most rules that it may have takes seconds, and a third of this memory.
const (
	maxImportMemory = 512 << 20
	maxImportTime   = 2 * time.Minute
)

// importWithinBudget gives up on files that are small but costly to read. The readers of TOML and
// Starlark have no bounds of their own and cannot be stopped, so the process must then exit.
func importWithinBudget(agent string, files []importer.File) (*importer.Result, error) {
	var result *importer.Result
	ended := make(chan error, 1)
	go func() {
		var err error
		result, err = importer.Import(agent, files...)
		ended <- err
	}()
	const advice = "look for very deep nesting, or a value that grows in a loop"
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	ticks, tooLate := time.Tick(5*time.Millisecond), time.After(maxImportTime)
	for {
		select {
		case err := <-ended:
			return result, err
		case <-tooLate:
			return nil, fmt.Errorf("the files take longer to read than the limit of %s; %s", maxImportTime, advice)
		case <-ticks:
			metrics.Read(memory)
			if memory[0].Value.Uint64() > maxImportMemory {
				return nil, fmt.Errorf("the files take more memory to read than the limit of %d MiB; %s", maxImportMemory>>20, advice)
			}
		}
	}
}

func readAgentFile(name string) (importer.File, error) {
	file, err := os.Open(name)
	if err != nil {
		return importer.File{}, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	data, err := io.ReadAll(io.LimitReader(file, importer.MaxSize+1))
	return importer.File{Name: name, Data: data, UserFolder: userFolderOf(name)}, err
}

// userFolderOf returns the user's own folder of Claude Code, as a policy writes it, if a file is
// of the settings there.
func userFolderOf(name string) string {
	home, _ := os.UserHomeDir()
	for _, folder := range []string{hook.Claude.UserFolder(home), filepath.Join(home, hook.Claude.Folder)} {
		// The settings may be a link into a repository of dotfiles. A project's link to them is not the user's.
		isTarget := !isLink(name) && install.IsSameFile(name, filepath.Join(folder, "settings.json"))
		if !isTarget && !install.IsSameFile(filepath.Dir(name), folder) {
			continue
		}
		if absolute, err := filepath.Abs(folder); err == nil {
			folder = absolute
		}
		if below, err := filepath.Rel(home, folder); err == nil && filepath.IsLocal(below) {
			folder = filepath.Join("~", below)
		}
		return filepath.ToSlash(folder)
	}
	return ""
}

func isLink(name string) bool {
	_, err := os.Readlink(name)
	return err == nil
}
