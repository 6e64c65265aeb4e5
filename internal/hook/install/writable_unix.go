//go:build unix

package install

import (
	"fmt"
	"syscall"
)

func checkAccess(path string) error {
	const write = 2
	if err := syscall.Access(path, write); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
